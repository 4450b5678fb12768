use anyhow::Result;
use belay_engine::api::Front;
use belay_engine::{Engine, Home, Options};
use belay_server::Server;

use crate::output;

pub fn serve(home: Home, port: Option<u16>) -> Result<()> {
    belay_engine::tune_allocator();
    let mut options = Options::from_environment(Front::Headless)?;
    if options.home != home {
        options.machine.belay_home = Some(home.data_dir().into());
        options.home = home;
    }
    let engine = Engine::open(options)?;
    let served = Server::start(engine.clone(), port).and_then(|server| {
        let signals = server.catch_signals()?;
        // Recording goes on even if nobody reads this line.
        drop(output::bytes(format!("listening on {}\n", server.url()).as_bytes()));
        signals.wait();
        server.stop();
        Ok(())
    });
    engine.stop();
    Ok(served?)
}
