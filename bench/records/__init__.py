"""What meetings leave behind: records, the archive and transcripts."""
