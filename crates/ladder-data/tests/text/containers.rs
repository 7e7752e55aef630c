//! Packing, encodings, and files that hold no prices at all.

use std::cell::RefCell;

use crate::support::{
    Look, assert_refused, assert_says, gzip, options, read, utf16, windows_1252, zip, zip_of,
};

const FILE: &str =
    "Date;Clôture;Écart\r\n15/03/2021;1\u{a0}234,5 €;2\r\n16/03/2021;1\u{a0}240 €;3\r\n";

#[test]
fn every_encoding_and_packing_gives_the_same_bars_from_a_path_or_a_stream() {
    let marked = format!("\u{feff}{FILE}");
    let plain = read(FILE, "");
    assert_eq!(
        (plain.names(), plain.bars.close()),
        (vec!["close", "écart"], &[1234.5, 1240.0][..])
    );
    let (first, second) = FILE.split_at(30);
    let folder = tempfile::tempdir().unwrap();
    for (how, file) in [
        ("a byte order mark", marked.clone().into_bytes()),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("Windows-1252", windows_1252(FILE)),
        ("gzip", gzip(FILE)),
        ("gzip in two members", [gzip(first), gzip(second)].concat()),
        (
            "gzip padded with zeros",
            [gzip(first), vec![0; 3], gzip(second), vec![0; 20_000]].concat(),
        ),
        ("zip", zip(FILE)),
        ("UTF-16 in gzip in zip", zip(gzip(utf16(&marked, u16::to_le_bytes)))),
        (
            "zip from macOS",
            zip_of(&[("d/", b""), ("d/f", FILE.as_bytes()), ("__MACOSX/._f", b"\0")]),
        ),
    ] {
        assert_eq!(read(&file, "").bars, plain.bars, "{how}");
        let path = folder.path().join("misnamed.parquet");
        std::fs::write(&path, file).unwrap();
        assert_eq!(ladder_data::read(&path, &options("")).unwrap().bars, plain.bars, "{how}");
    }
}

#[test]
fn what_holds_no_bars_is_refused_for_what_it_is() {
    let two = zip_of(&[("a.csv", b"1"), ("b.csv", b"2")]);
    let cases: [(&[u8], &str); 13] = [
        (b"", "f.csv: the file is empty"),
        (b"\xef\xbb\xbf \r\n\n", "the file is empty"),
        (b"[]", "the file is empty"),
        (&gzip(""), "the file is empty"),
        (b"date,close\n", "there is a header but no bars"),
        (b"date,close\n2024-01-01,null\n", "no row has prices"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "this is a binary file"),
        (b"BZh91AY&SY\x01\x02", "only gzip and zip"),
        (&zip_of(&[("[Content_Types].xml", b"<a/>")]), "this is a spreadsheet"),
        (&two, "holds 2: `a.csv`, `b.csv`"),
        (&gzip(gzip(gzip(FILE))), "unpack it first"),
        (&[gzip(FILE), b"\0and then some text".into()].concat(), "the gzip is damaged"),
        (br#"{"error":"too many calls"}"#, "the header has `error`"),
    ];
    for (file, cause) in cases {
        assert_refused(file, "", &[cause]);
    }
}

#[test]
fn a_packed_or_json_file_that_is_cut_anywhere_is_refused() {
    let json = b"[[1615766400000,2,4,1,3,9],[1615852800000,3,5,2,4,9]]".to_vec();
    for (file, from) in [(gzip(FILE), 2), (zip(FILE), 4), (json, 1)] {
        for cut in from..file.len() {
            assert_refused(&file[..cut], "--skip-bad-rows", &["cut short"]);
        }
    }
}

#[test]
fn a_zip_whose_checksum_is_wrong_is_refused() {
    let mut file = zip(FILE);
    let directory = file.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    file[directory + 16] ^= 1;
    assert_refused(file, "", &["checksum"]);
}

#[test]
fn a_folder_or_a_missing_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |path: &std::path::Path| ladder_data::read(path, &options("")).unwrap_err();
    assert_says(&refusal(folder.path()), &[folder.path().to_str().unwrap(), "this is a folder"]);
    assert_says(&refusal(&folder.path().join("absent.csv")), &["absent.csv: "]);
}

#[test]
fn progress_rises_to_the_size_of_the_file() {
    let (file, text) = (tempfile::NamedTempFile::new().unwrap(), "1.5\n".repeat(100_000));
    std::fs::write(&file, &text).unwrap();
    let seen = RefCell::new(Vec::new());
    let record = |progress: ladder_data::ReadProgress| {
        seen.borrow_mut().push((progress.done, progress.total))
    };
    let mut options = options("");
    options.progress = Some(&record);
    ladder_data::read(file.path(), &options).unwrap();
    let (seen, size) = (seen.take(), text.len() as u64);
    assert!(seen.is_sorted() && seen[0].0 < size);
    assert_eq!(seen.last(), Some(&(size, Some(size))));
}

#[test]
fn an_encoding_is_guessed_or_named() {
    for (name, header) in [
        ("gbk", "日期,开盘价,最高价,最低价,收盘价,成交量"),
        ("big5", "日期,開盤價,最高價,最低價,收盤價,成交股數"),
        ("shift_jis", "日付,始値,高値,安値,終値,出来高"),
        ("euc-kr", "날짜,시가,고가,저가,종가,거래량"),
        ("windows-1250", "Data,Otwarcie,Najwyższy,Najniższy,Zamknięcie,Wolumen"),
        ("windows-1251", "Дата,Открытие,Максимум,Минимум,Закрытие,Объем"),
    ] {
        let text = format!("{header}\n2021-03-15,2,4,1,3,9\n");
        let file = encoding_rs::Encoding::for_label(name.as_bytes()).unwrap().encode(&text).0;
        for flags in [String::new(), format!("--encoding {name}")] {
            let loaded = read(&file, &flags);
            assert_eq!(loaded.rows(), ["2021-03-15T00:00:00Z 2 4 1 3 9"], "{name}");
            assert_eq!(loaded.notes, [""; 0], "{name}");
        }
    }
    assert_eq!(read(windows_1252("close\n£1.5\n£2\n"), "").bars.close(), [1.5, 2.0]);
    let unmarked = utf16(FILE, u16::to_le_bytes);
    assert_refused(&unmarked, "", &["--encoding utf-16le"]);
    assert_eq!(read(&unmarked, "--encoding UTF-16LE").bars.close(), [1234.5, 1240.0]);
    assert_refused(FILE, "--encoding morse", &["--encoding must be", "`morse`"]);
}
