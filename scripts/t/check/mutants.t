# Every mutant still applies to the stack, and names a test that is there.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use Uncontended::Check::Mutants qw(mutants);
use Uncontended::Stack::Project qw(root);
use Uncontended::Stack::Series
  qw(headers patch_state read_state series touched_files try_patches);
use Uncontended::Stack::Source qw(pristine_dir);

my $stack =
  patch_state(read_state(pristine_dir(), touched_files(series())), series());

for my $mutant (mutants())
{
	my $headers = headers($mutant);
	my $files = { %$stack{ touched_files($mutant) } };

	is(try_patches($files, [$mutant])->{output},
		undef, "$mutant->{name} applies");
	ok( $headers->{Fault}
		  && $headers->{Caught}
		  && ($stack->{ $headers->{Test} }
			|| -f root() . "/scripts/t/server/$headers->{Test}.t"),
		'and has its fault, its test and its evidence');
}

done_testing();
