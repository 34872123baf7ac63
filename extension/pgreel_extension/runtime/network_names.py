"""The names in reel.networks of the networks that describe keyframes.

Change a name whenever its graph's results change. Searches then refuse the old descriptors, and a load renews them.
"""

DINOV2 = "dinov2-small-1"
SIGLIP_PICTURES = "siglip-base-pictures-1"
