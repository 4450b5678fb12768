mod actions;
mod generated;
mod world;
