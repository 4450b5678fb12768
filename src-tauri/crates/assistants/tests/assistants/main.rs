mod events;
mod past;
mod settings;
