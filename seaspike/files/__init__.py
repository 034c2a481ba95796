"""Reading recordings. Each format's library is imported only when a file needs it."""

from seaspike.files.opening import read as read
from seaspike.files.recording import Recording as Recording
