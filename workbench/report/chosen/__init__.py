"""The sections about a study's chosen model."""
