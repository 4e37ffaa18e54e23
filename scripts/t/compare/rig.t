# Neither side of a comparison gets its recycled segments before the other.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib";

use List::Util qw(max);
use Test::More;
use Uncontended::Compare::Pilot;
use Uncontended::Compare::Rig;
use Uncontended::Compare::Room qw(WAL_BUDGET);

my @switches;

sub is_ours ($server) { return $server->{ours} }

sub admin ($server) { return $server }

sub sql ($server, $text)
{
	push @switches, $server->{lead} if $text =~ /pg_switch_wal/;
	return;
}

sub rig ($test_is_ours)
{
	my %servers = (
		base => bless({ lead => 1, ours => 1 }, __PACKAGE__),
		test => bless({ lead => -1, ours => $test_is_ours }, __PACKAGE__));

	return bless { servers => \%servers }, 'Uncontended::Compare::Rig';
}

my $rig = rig(1);
my $lead = 0;

ok($rig->fill_wal_pools, 'new clusters lack their segments');
is(max(map { abs($lead += $_) } @switches),
	1, 'no side is ever more than one segment ahead');
is($lead, 0, 'and both get as many');
cmp_ok(@switches / 2 * 16 * 1024 * 1024,
	'>', WAL_BUDGET, 'which is more than a run can write');
ok(!$rig->fill_wal_pools, 'they get them once');

@switches = ();
$rig->fill_wal_pools(2 * WAL_BUDGET);
is( @switches / 2 * 16 * 1024 * 1024,
	2 * WAL_BUDGET,
	'and more if the shortest run needs more');

# A side writes 1 MB a transaction: 4000 a second until its recycled segments
# are used up after a quarter of a second, and then 400.
my @ends = ((map { $_ / 4000 } 1 .. 1000), map { 0.25 + $_ / 400 } 1 .. 299);
my %trial = (
	ready => 100,
	seconds => 1,
	wal_bytes => @ends * 1e6,
	log => Uncontended::Server::Log->parse(
		join('', map { sprintf "0 0 250 0 100 %.0f\n", 1e6 * $_ } @ends),
		{ share => 1 }));
is(sprintf('%.1e', Uncontended::Compare::Pilot::peak_wal_rate(\%trial)),
	'4.0e+09', "a pilot that outruns them still finds the side's true rate");

@switches = ();
rig(0)->fill_wal_pools;
is_deeply([ grep { $_ < 0 } @switches ],
	[], "someone else's server is left alone");

done_testing();
