// Lists that `#family` lines share.

#set signed_integers = char short int long
#set unsigned_integers = uchar ushort uint ulong
#set integers = signed_integers unsigned_integers
#set floats = half float double
#set numbers = integers floats

#set vectors = 2 3 4 8 16
#set widths = 1 vectors

#set writable_spaces = private global local generic
#set spaces = writable_spaces constant
#set shared_spaces = global local generic

// The suffixes of rounding modes, each with its number.
#set roundings = _rte:__NEAREST _rtz:__TOWARD_ZERO _rtp:__UPWARD _rtn:__DOWNWARD
#define __NEAREST 0
#define __TOWARD_ZERO 1
#define __UPWARD 2
#define __DOWNWARD 3
