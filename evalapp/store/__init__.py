"""The database and the audio files of one data folder."""
