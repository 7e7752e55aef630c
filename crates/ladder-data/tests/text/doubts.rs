//! Notes on files that are read as they are written, and may still mislead.

use crate::support::{Look, read};

/// Twelve quiet days, whose prices are multiplied by `factor` from the seventh.
fn stepped(factor: f64, header: &str) -> String {
    let row = |day: u16| {
        let price = f64::from(600 + day % 3 * 6) * if day >= 7 { factor } else { 1.0 };
        format!("2024-01-{day:02},{price},{price}\n")
    };
    format!("{header}\n{}", (1..=12).map(row).collect::<String>())
}

#[test]
fn a_move_like_a_split_or_a_change_of_unit_is_noted_and_kept() {
    for (factor, cause) in
        [(0.5, "split"), (2.0 / 3.0, "split"), (10.0, "split"), (0.01, "pence"), (100.0, "pence")]
    {
        let loaded = read(stepped(factor, "date,open,close"), "");
        assert_eq!(loaded.bars.close()[6], 606.0 * factor);
        for part in [cause, "at 2024-01-07,", "--start 2024-01-07"] {
            loaded.assert_noted(part);
        }
    }
    read(stepped(0.25, "date,close,adj close"), "").assert_noted("real move; use --adjusted");
}

#[test]
fn a_crash_a_takeover_or_a_wild_series_is_no_split() {
    for factor in [0.8, 0.6, 1.5] {
        assert_eq!(read(stepped(factor, "date,open,close"), "").notes, [""; 0], "{factor}");
    }
    assert_eq!(read("close\n1\n2\n3\n2\n4\n3\n", "").notes, [""; 0]);
    let within_a_bar = "open,close\n8,8\n8,8\n8,8\n8,4\n4,4\n4,4\n";
    assert_eq!(read(within_a_bar, "").notes, [""; 0]);
}

#[test]
fn tz_on_times_without_a_zone_points_to_file_tz() {
    let file = |time: &str| format!("time,close\n2024-01-02{time},1\n");
    read(file(" 09:30"), "--tz Asia/Tokyo").assert_noted("add --file-tz Asia/Tokyo");
    read(file(" 09:30"), "--tz -05:00 --resample 1d").assert_noted("add --file-tz=-05:00");
    for (time, flags) in [
        (" 09:30", "--tz Asia/Tokyo --file-tz UTC"),
        (" 09:30", "--tz UTC"),
        (" 09:30Z", "--tz Asia/Tokyo"),
        ("", "--tz Asia/Tokyo"),
    ] {
        assert_eq!(read(file(time), flags).notes, [""; 0], "{time} {flags}");
    }
}
