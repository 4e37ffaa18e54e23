# Every command answers --help with its usage, and does nothing else.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use Uncontended::Sys::Files qw(names_in);
use Uncontended::Sys::Run   qw(try_run);

my $dir = "$RealBin/../..";

for my $name (grep { -f "$dir/$_" } names_in($dir))
{
	my ($ok, $out, $err) = try_run([ "$dir/$name", '--help' ]);

	like($ok && $err . $out, qr/\AUsage: (?:pgbench-)?$name\b/, $name);
}

done_testing();
