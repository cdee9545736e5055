"""The closing advice of Basu et al.: their free conversation, with the monitor in charge."""

from .free import Free


class Watched(Free):
    intervenes = True
    ends_on_a_pass = True
