use anyhow::Result;
use belay_engine::api::{Caller, Front, GetStatus};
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
        if let Ok(status) = engine.call(Caller::CommandLine, GetStatus {}) {
            let mut page = output::Page::default();
            page.lines(output::PLAIN, status.spares_notice.filter(|_| status.spares_are_new));
            page.print_to_stderr();
        }
        signals.wait();
        server.stop();
        Ok(())
    });
    engine.stop();
    Ok(served?)
}
