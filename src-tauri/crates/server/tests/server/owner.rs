use belay_engine::api::*;
use belay_server::{ConnectError, Owner};

use crate::Served;

#[test]
fn calls_and_errors_cross_the_channel_however_long_the_homes_path_is() {
    for home in ["belay".to_owned(), "long".repeat(40)] {
        let mut served = Served::with_home(&home);
        let owner = Owner::connect(served.engine.home()).unwrap();
        assert_eq!(owner.call(GetStatus {}).unwrap().url, format!("http://{}/mcp", served.address));
        let error = owner.call(GetRepo { repo: "nope".into() }).unwrap_err();
        assert_eq!(error.next_step.as_deref(), Some("The known repositories are: project."));
        served.server.take().unwrap().stop();
        assert!(matches!(Owner::connect(served.engine.home()), Err(ConnectError::NotRunning)));
    }
}

#[cfg(unix)]
#[test]
fn the_socket_is_closed_to_other_users() {
    use std::{os::unix::fs::PermissionsExt, path::Path};
    for home in ["belay".to_owned(), "long".repeat(40)] {
        let served = Served::with_home(&home);
        let address = std::fs::read_to_string(served.engine.home().run_dir().join("owner.address")).unwrap();
        for path in Path::new(&address).ancestors().take(2) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}
