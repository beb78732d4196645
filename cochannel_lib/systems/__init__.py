"""What usable speech is for: the four systems that the fusion report draws. Chapters 12 to 14."""
