//! Records a folder's saves in a private git repository.
