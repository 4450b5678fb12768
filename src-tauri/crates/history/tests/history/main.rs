mod fixture;
mod main_line;
mod recording;
