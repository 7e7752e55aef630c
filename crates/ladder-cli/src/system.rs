//! What the command asks of the operating system that Rust has no safe call for.
#![allow(unsafe_code, reason = "this is the only module that has any")]

/// Has a thread call `handle` with each signal that asks the process to end, but for any that it was started
/// with ignored, as by `nohup`. Without a handler they still end it, so a refusal is no reason to stop.
#[cfg(unix)]
pub(crate) fn on_ending_signals(handle: fn(i32)) {
    let is_heeded = |&signal: &i32| {
        // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills in the old.
        unsafe {
            let mut old: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut old) != 0
                || old.sa_sigaction != libc::SIG_IGN
        }
    };
    let heeded = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter(is_heeded);
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(heeded) {
        let _ = std::thread::Builder::new().spawn(move || signals.forever().for_each(handle));
    }
}

#[cfg(not(unix))]
pub(crate) fn on_ending_signals(handle: fn(i32)) {
    let _ = ctrlc::set_handler(move || handle(0));
}

/// Ends the process by `signal`, as its sender expects. It returns for Ctrl-C, which has an exit code.
pub(crate) fn end_by(_signal: i32) {
    #[cfg(unix)]
    if [libc::SIGTERM, libc::SIGHUP].contains(&_signal) {
        let _ = signal_hook::low_level::emulate_default_handler(_signal);
    }
}

/// Mesa's layer that orders GPUs by their displays prints an error where there is no desktop. This turns it
/// off there, unless the user has asked it for a GPU. It must be called before any thread is started.
pub(crate) fn quiet_gpu_probe() {
    let is_unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    if cfg!(target_os = "linux")
        && ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT"].into_iter().all(is_unset)
    {
        // SAFETY: no other thread is there to read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
