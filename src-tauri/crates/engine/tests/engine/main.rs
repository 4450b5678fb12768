mod generated;
mod world;
