# The commands in earlier releases' manuals, and their saved choices, still work.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use List::Util qw(any);
use Test::More;
use ToyProject;
use Uncontended::Compare::Workload qw(built_in_names);
use Uncontended::Sys::Files        qw(read_file write_file);
use Uncontended::Sys::Run          qw(try_run);

my $root = "$RealBin/../../..";
my $released = "$RealBin/../lib/released";
my %works = (
	target => sub ($name) { (try_run([ qw(make -n -C), $root, $name ]))[0] },
	command => sub ($name) { -x "$root/scripts/$name" },
	workload => sub ($name) {
		any { $_ eq $name } built_in_names();
	},
	option => sub ($name) {
		(try_run([ "$root/scripts/compare", "--$name" ]))[2] !~
		  /unknown option/i;
	});

for my $kind (sort keys %works)
{
	my @names = map { split } read_file("$released/names") =~ /^$kind (.*)/mg;

	ok(!$works{$kind}->('made-up'), "a made-up $kind is noticed");
	is(join(' ', grep { !$works{$kind}->($_) } @names),
		'', 'and none of ' . @names . ' is lost');
}

my $toy = ToyProject->new;

for my $release (qw(1.0 2.0))
{
	write_file($toy->path('config.choices'),
		read_file("$released/choices-$release"));
	is( $toy->command(
			[
				$^X,
				'-Iscripts/lib',
				'-MUncontended::Build::Choices=choices',
				'-e',
				'print join " ", map { ref ? @$_ : $_ // 0 } @{ choices() }{qw(prefix patches options pgo)}'
			]),
		"ok\n/opt/pg wal locks --with-lwlock-padding=64 CFLAGS=-O1 "
		  . ($release eq '2.0' ? 1 : 0),
		"the choices of $release are read");
}

done_testing();
