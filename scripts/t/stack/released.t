# A tree that release 1.0 patched comes back to stock.
#
# t/lib/released holds what that release's "make apply" left in the toy trees.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use ToyProject;
use Uncontended::Sys::Files qw(read_file);
use Uncontended::Sys::Run   qw(run);

my $toy = ToyProject->new;
my $released = "$RealBin/../lib/released";
my ($plain, $checkout) = ($toy->tree('plain'), $toy->checkout('checkout'));
my $stock = $toy->snapshot($plain);

run([ qw(cp -R), "$released/plain-tree/.", $plain ]);
$toy->git($checkout, 'am', "$released/checkout.mbox");
chomp(my $head = $toy->git($checkout, qw(rev-parse HEAD)));
$toy->git($checkout, 'update-ref', "refs/pg-uncontended/$head", $head);

# Today's stack is another one.
$toy->replace($toy->path('patches/wal/two.patch'), 'two patched', 'two anew');

for my $dir ($plain, $checkout)
{
	like(read_file("$dir/src/two.c"), qr/two patched/, 'a patched tree');
	like($toy->make('unapply', "PGSRC=$dir"),
		qr/\Aok\n.*Removed/s, 'is unapplied');
	is_deeply($toy->snapshot($dir), $stock, 'and is stock again');
}

done_testing;
