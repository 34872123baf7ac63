"""What a file says about itself: when, where and with what it was recorded. No picture is decoded for it."""
