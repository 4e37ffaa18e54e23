# A module uses only its own group and those above it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use File::Find qw(find);
use List::Util qw(uniq);
use Test::More;
use Uncontended::Sys::Files qw(names_in read_file);

my @groups = qw(Sys Server Compare Stack Build Check Figures);
my %rank = map { $groups[$_] => $_ } keys @groups;
my $lib = "$RealBin/../../lib/Uncontended";

sub forbidden ($group, $code)
{
	return
	  grep { ($rank{$_} // @groups) > $rank{$group} }
	  uniq $code =~ s/^\s*#.*//mgr =~ /\bUncontended::(\w+)/g;
}

is_deeply(
	[
		forbidden(
			Server =>
			  "use Uncontended::Sys::Run;\nUncontended::Build::Tree->new")
	],
	['Build'],
	'a use of a later group is noticed');
is_deeply([ names_in($lib) ], [ sort @groups ], 'every module is in a group');
is_deeply(
	[ names_in("$RealBin/..") ],
	[ sort 'lib', map { lc } @groups ],
	'and so is every test');

for my $group (@groups)
{
	my $check = sub () {
		is_deeply([ forbidden($group, read_file($_)) ],
			[], substr $_, length "$lib/")
		  if -f;
	};
	find({ no_chdir => 1, wanted => $check }, "$lib/$group");
}

done_testing();
