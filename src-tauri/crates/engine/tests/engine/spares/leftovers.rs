use super::{KEY, shop};

#[test]
fn half_a_secret_that_a_killed_rescue_wrote_does_not_stay_in_the_project() {
    let mut world = shop();
    world.project.remove(".env");
    assert_eq!(world.lost(), [".env"]);
    world.restart(|world| _ = world.project.write(".belay-kJMiZg.tmp", &KEY[..20]).write(".belay-other1.tmp", "mine"));
    assert_eq!(world.lost(), [".env"]);
    assert_eq!([".belay-kJMiZg.tmp", ".belay-other1.tmp"].map(|name| world.project.exists(name)), [false, true]);
}
