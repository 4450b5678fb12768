mod actions;
mod bisect;
mod generated;
mod reads;
mod undo;
mod week;
mod world;
