"""The subscribers that come with Talkstick: the display and the bridge."""
