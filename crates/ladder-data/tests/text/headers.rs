//! Which column is which: by name, by content, and by `--columns` and `--symbol`.

use ladder_core::synth;

use crate::support::{Look, assert_refused, read};

#[test]
fn names_are_known_in_any_case_spacing_and_language() {
    for header in [
        " DATE ; oPeN;High ;low;  Close;VOLUME",
        "date;1. open;2. high;3. low;4. close;5. volume",
        "Trade Date;Open Price;High Price;Low Price;Close Price (USD);Total Volume",
        "Datum;Eröffnung;Hoch;Tief;Schlusskurs;Volumen",
        "Datum;Eröffn.;Hoch;Tief;Zuletzt;Vol.",
        "Date;Ouverture;Plus haut;Plus bas;Clôture;Volume",
        "Date;Premier;+ Haut;+ Bas;Clôture;Volume",
        "Fecha;Apertura;Máximo;Mínimo;Cierre;Volumen",
        "Fecha;Abrir;Máx.;Mín.;Cierre*;Volumen",
        "Data;Apertura;Massimo;Minimo;Chiusura;Volume",
        "Data;Otwarcie;Najwyższy;Najniższy;Zamknięcie;Wolumen",
        "Tarih;Açılış;Yüksek;Düşük;Şimdi;Hacim",
        "日期;开盘价(元);最高价(元);最低价(元);收盘价(元);成交量(手)",
        "Date;24h Open (USD);Daily High;Session Low;Closing Price;Volume (lots)",
        "Date;Open (Rs.);High (Rs.);Low (Rs.);Close (Rs.);No. of Shares",
        "Date;PX_OPEN;PX_HIGH;PX_LOW;PX_LAST;PX_VOLUME",
        "date;mid_o;mid_h;mid_l;mid_c;volume",
        "date;openMid;highMid;lowMid;closeMid;volume",
        "Дата;Откр.;Макс.;Мин.;Цена;Объём",
    ] {
        let loaded = read(format!("{header}\n2021-03-15;2;4;1;3;9\n"), "");
        assert_eq!(loaded.rows(), ["2021-03-15T00:00:00Z 2 4 1 3 9"], "{header}");
        assert_eq!(loaded.notes, [""; 0], "{header}");
    }
}

#[test]
fn other_columns_are_kept_under_the_names_that_rules_use() {
    let file = "Close, Date ,My Signal,20d,Plot,Plot,side\n\
        2.5,2024-01-02,,true,1,2,buy\n3,2024-01-03,-1e2,False,3,4,sell";
    let loaded = read(file, "");
    assert_eq!(loaded.names(), ["close", "my_signal", "_20d", "plot", "plot_2"]);
    let signal = loaded.bars.column("my_signal").unwrap();
    assert_eq!((signal.first_bar(), signal.values()[1]), (1, -100.0));
    assert_eq!(loaded.values("_20d"), [1.0, 0.0]);
    assert_eq!(loaded.values("plot_2"), [2.0, 4.0]);
    loaded.assert_noted("column `side` left out: `buy` on line 2 is not a number");
}

#[test]
fn a_name_that_only_mentions_a_role_does_not_take_it() {
    let file = "date,prev close,close,rsi_high,max,v,all_time_high\n2024-01-02,1,2,3,4,5,60000\n";
    let names = ["close", "prev_close", "rsi_high", "max", "v", "all_time_high"];
    assert_eq!(read(file, "").names(), names);
}

#[test]
fn row_numbers_are_no_column() {
    for index in ["", "Unnamed: 0", "index"] {
        let loaded = read(format!("{index},Date,Close\n0,2024-01-02,7\n1,2024-01-03,8\n"), "");
        assert_eq!((loaded.names(), loaded.bars.close()), (vec!["close"], &[7.0, 8.0][..]));
    }
}

#[test]
fn a_lone_value_column_is_the_close() {
    for file in [
        "10.5\n11\n",
        "10,5\n11,0\n",
        "XYZ\n10.5\n11\n",
        "Kurs\n10,5\n11\n",
        ",0\n0,10.5\n1,11\n",
        "2024-01-02,10.5\n2024-01-03,11\n",
        "date,7203\n2024-01-02,10.5\n2024-01-03,11\n",
    ] {
        assert_eq!(read(file, "").bars.close(), [10.5, 11.0], "{file}");
    }
}

#[test]
fn a_time_and_a_whole_price_are_not_one_number_with_a_decimal_comma() {
    for file in ["20240102,15\n20240103,16\n", "1704153600,15\n1704240000,16\n"] {
        assert_eq!(read(file, "").rows(), ["2024-01-02T00:00:00Z 15", "2024-01-03T00:00:00Z 16"]);
    }
}

/// Hourly rows without a header, each with the cells that `cells` makes of a bar's five values.
fn headerless(cells: impl Fn([f64; 5]) -> Vec<f64>) -> Vec<String> {
    let row = |(bar, hour): (synth::Candle, i64)| {
        let cells = cells([bar.open, bar.high, bar.low, bar.close, bar.volume]);
        let cells: Vec<String> = cells.iter().map(f64::to_string).collect();
        format!("{},{}\n", 1_600_000_000 + 3_600 * hour, cells.join(","))
    };
    synth::candles(1).zip(0..40).map(row).collect()
}

fn in_the_usual_order() -> Vec<String> {
    let rows = headerless(|values| values.into()).concat();
    read(format!("time,open,high,low,close,volume\n{rows}"), "").rows()
}

#[test]
fn without_a_header_content_tells_every_order_of_the_prices() {
    let places = (0..256).map(|code: usize| [0, 2, 4, 6].map(|shift| code >> shift & 3));
    for order in places.filter(|order| (0..4).all(|place| order.contains(&place))) {
        let mut rows = headerless(|bar| order.iter().chain(&[4]).map(|&at| bar[at]).collect());
        assert_eq!(read(rows.concat(), "").rows(), in_the_usual_order(), "{order:?}");
        rows.reverse();
        assert_eq!(read(rows.concat(), "").rows(), in_the_usual_order(), "{order:?}, reversed");
    }
}

#[test]
fn without_a_header_a_fifth_price_is_not_the_volume() {
    let mean = headerless(|[o, h, l, c, v]| vec![o, h, l, c, (h + l) / 2.0, v]);
    let adjusted = headerless(|[o, h, l, c, v]| vec![o, h, l, c, 0.9 * c, v]);
    for rows in [mean, adjusted] {
        assert_eq!(read(rows.concat(), "").rows(), in_the_usual_order());
    }
}

#[test]
fn naming_the_close_of_a_headerless_file_keeps_its_other_prices() {
    let file = headerless(|values| values.into()).concat();
    assert_eq!(read(file, "--columns time=1,close=5").rows(), in_the_usual_order());
}

#[test]
fn the_closes_of_four_symbols_are_not_a_bar() {
    let rows = headerless(|[.., close, _]| vec![close, 1.5 * close, 0.8 * close, 1.1 * close]);
    let file = format!("time,AAA,BBB,CCC,DDD\n{}", rows.concat());
    assert_refused(&file, "", &["line 1", "`AAA`, `BBB`", "--columns close="]);
    assert_eq!(read(&file, "--columns close=BBB").names(), ["close", "aaa", "ccc", "ddd"]);
}

#[test]
fn columns_settles_roles_by_name_or_position() {
    let file = "Wann;Geld;Brief\n15.03.2021;1,5;1,75\n";
    assert_refused(file, "", &["no column is named as the close", "--columns close="]);
    for flags in ["--columns time=Wann,close=brief", "--columns close=3"] {
        assert_eq!(read(file, flags).rows(), ["2021-03-15T00:00:00Z 1.75"]);
    }
    assert_refused(file, "--columns close=Kurs", &["`Kurs`", "`Wann`, `Geld`, `Brief`"]);
    assert_refused(file, "--columns close=4", &["--columns names `4`"]);
    assert_refused(file, "--columns shut=2", &["--columns must be", "close"]);
}

#[test]
fn two_closes_are_ambiguous_only_if_they_differ() {
    assert_eq!(read("close,Close\n1,1\n", "").bars.close(), [1.0]);
    assert_refused("close,Close\n1,2\n", "", &["line 1", "more than one", "--columns close=1"]);
    assert_eq!(read("close,Close\n1,2\n", "--columns close=2").bars.close(), [2.0]);
}

#[test]
fn the_close_wins_over_the_adjusted_close_unless_that_is_asked_for() {
    for close in ["Close", "Last"] {
        let file =
            format!("Date,Open,High,Low,{close},Adj Close,Volume\n2021-03-15,6,10,4,8,2,9\n");
        let plain = read(&file, "");
        assert_eq!(plain.rows(), ["2021-03-15T00:00:00Z 6 10 4 8 9"]);
        plain.assert_noted("--adjusted");
        assert_eq!(read(&file, "--adjusted").rows(), ["2021-03-15T00:00:00Z 1.5 2.5 1 2 9"]);
    }
    assert_eq!(read("Date,Adj Close\n2021-03-15,2\n", "--adjusted").bars.close(), [2.0]);
    assert_refused("close\n1\n", "--adjusted", &["--adjusted needs an adjusted close"]);
}

#[test]
fn an_adjusted_close_that_is_used_must_be_a_price() {
    for fault in ["oops", "", "0"] {
        let file = format!("close,adj close\n4,2\n5,{fault}\n6,3\n");
        assert_refused(&file, "--adjusted", &["line 3, column `adj close`"]);
        assert_eq!(read(&file, "--adjusted --skip-bad-rows").bars.close(), [2.0, 3.0]);
    }
}

#[test]
fn stacked_symbols_are_listed_until_one_is_chosen() {
    let rows = "AAA,Jan 1 2000,1\nAAA,Feb 1 2000,2\nBBB,Jan 1 2000,3\nBBB,Feb 1 2000,4\n";
    for header in ["symbol,date,price\n", "company,date,price\n", ""] {
        let file = format!("{header}{rows}");
        for flags in ["", "--skip-bad-rows"] {
            assert_refused(&file, flags, &["`AAA`, `BBB`", "--symbol"]);
        }
        assert_eq!(read(&file, "--symbol bbb").bars.close(), [3.0, 4.0]);
        assert_refused(&file, "--symbol CCC", &["`CCC`", "`AAA`, `BBB`"]);
    }
    assert_refused("close\n1\n", "--symbol AAA", &["--symbol needs a column of symbols"]);
}

#[test]
fn symbols_side_by_side_are_listed_until_one_is_chosen() {
    for file in [
        "Price,Close,Close,Open,Open\nTicker,AAA,BBB,AAA,BBB\nDate,,,,\n2021-03-15,1,2,3,4\n",
        "Ticker,AAA,AAA,BBB,BBB\nPrice,Open,Close,Open,Close\nDate,,,,\n2021-03-15,3,1,4,2\n",
    ] {
        assert_refused(file, "", &["`AAA`, `BBB`", "--symbol"]);
        let loaded = read(file, "--symbol BBB");
        assert_eq!(loaded.rows(), ["2021-03-15T00:00:00Z 4 2"]);
        assert_eq!(loaded.names(), ["open", "close"]);
    }
}

#[test]
fn titles_above_the_header_are_skipped_and_counted() {
    let file =
        "sep=;\nPrices for XYZ, daily;;\nFrom;2021-03-01;\n\nDate;Open;Close\n2021-03-15;1;2\n";
    let loaded = read(file, "");
    assert_eq!(loaded.rows(), ["2021-03-15T00:00:00Z 1 2"]);
    assert_eq!(loaded.notes, ["rows of titles skipped: 3"]);
}

#[test]
fn a_series_on_its_side_is_not_one_bar() {
    for file in ["10.5,11,10.25,10.75,11.5", "[10.5,11,10.25,10.75,11.5]"] {
        assert_refused(file, "", &["do not show which is the close"]);
    }
}

#[test]
fn a_volume_in_money_is_taken_only_where_there_is_no_other() {
    assert_eq!(read("close,Volume USD,Volume BTC\n1,2,3\n", "").values("volume"), [3.0]);
    assert_eq!(read("close,volume_usd\n1,2\n", "").values("volume"), [2.0]);
}

#[test]
fn a_title_with_dates_and_a_row_of_units_are_not_bars() {
    let file = "Symbol,XYZ\nPeriod,2021-01-01,2021-12-31\nDate,Close\nunit,euros\n2021-03-15,2\n2021-03-16,3\n";
    let loaded = read(file, "");
    assert_eq!(loaded.rows(), ["2021-03-15T00:00:00Z 2", "2021-03-16T00:00:00Z 3"]);
    assert_eq!(loaded.notes, ["rows of titles skipped: 3"]);
}

#[test]
fn a_role_that_is_missed_beside_spare_columns_gets_one_note() {
    let file = "close,up,down,lots\n3,4,1,9\n";
    let notes = read(file, "").notes;
    assert!(
        matches!(&notes[..], [note] if note.contains("`up`, `down`, `lots`")
        && note.ends_with("--columns time=NAME,open=NAME,high=NAME,low=NAME,volume=NAME")),
        "{notes:?}"
    );
    let flags = "--columns time=none,open=none,high=up,low=down,volume=none";
    assert_eq!(read(file, flags).notes, [""; 0]);
    assert_eq!(read("close\n3\n", "").notes, [""; 0]);
}

#[test]
fn the_other_prices_go_with_the_close_and_the_bid_comes_first() {
    let file = "askopen,askhigh,asklow,askclose,bidopen,bidhigh,bidlow,bidclose\n3,5,2,4,2,4,1,3\n";
    let loaded = read(file, "");
    assert_eq!(loaded.rows(), ["2 4 1 3"]);
    loaded.assert_noted("the bid is the price");
    assert_eq!(read(file, "--columns close=askclose").rows(), ["3 5 2 4"]);
}

#[test]
fn content_bears_out_prices_under_unknown_or_qualified_names() {
    let rows = headerless(|values| values.into()).concat();
    for (header, flags) in [
        ("time,w,x,y,z,volume", "--columns close=z"),
        ("time,open,bar high,bar low,close,volume", ""),
    ] {
        let loaded = read(format!("{header}\n{rows}"), flags);
        assert_eq!(loaded.rows(), in_the_usual_order(), "{header}");
        loaded.assert_noted("told from the content");
    }
    let loaded = read(format!("time,open,52W high,52W low,close,volume\n{rows}"), "");
    loaded.assert_noted("no column was found for the high, low");
}

#[test]
fn a_previous_close_beside_unnamed_prices_is_never_the_open() {
    // The places are those of the open, high, low, close and previous close.
    let rows = |places: [usize; 5]| {
        let before = std::cell::Cell::new(None);
        let cells = |[o, h, l, c, _]: [f64; 5]| {
            let cells = [(o + l) / 2.0, h, l, c, before.replace(Some(c)).unwrap_or(o)];
            places.map(|place| cells[place]).into()
        };
        headerless(cells).concat()
    };
    let right = read(format!("time,open,high,low,close,x\n{}", rows([0, 1, 2, 3, 4])), "").rows();
    let named = |places| format!("time,aa,bb,cc,dd,ee\n{}", rows(places));
    for places in [[4, 0, 1, 2, 3], [0, 1, 2, 3, 4]] {
        assert_eq!(read(named(places), "").rows(), right, "{places:?}");
    }
    for places in [[0, 4, 1, 2, 3], [4, 3, 1, 2, 0]] {
        assert_refused(named(places), "", &["--columns close="]);
    }
}
