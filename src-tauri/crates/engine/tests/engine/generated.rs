use std::{fs, path::Path};

#[test]
fn the_windows_types_are_those_of_the_api() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/api/types.ts");
    let wanted = belay_engine::api::typescript();
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&file, &wanted).unwrap();
    }
    let found = fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
    assert!(found == wanted, "types.ts is out of date: run this test with UPDATE_GENERATED=1");
}
