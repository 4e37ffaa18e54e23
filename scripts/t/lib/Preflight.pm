package Preflight;

# Running an installation's pg_preflight.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Sys::Run qw(try_run);

our @EXPORT_OK = qw(preflight);

# Returns the exit status, a line end, and the output.
sub preflight ($prefix, @args)
{
	my (undef, $out, $err) = try_run(
		[ "$prefix/bin/pg_preflight", @args ],
		env => { LD_LIBRARY_PATH => undef });

	return ($? >> 8) . "\n$out$err";
}

1;
