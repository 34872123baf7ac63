"""Transcribing: finding the voice in a sound track, and Whisper on CTranslate2."""
