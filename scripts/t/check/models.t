# Spin finds no error in any model, and the expected one in each mutant.  A
# model's opening comment lists them:
#
#   search NAME                   a cast of processes, if it has more than one
#   mutant NAME [in NAME]: ERROR  a fault, its cast, and a pattern for the error

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib";

use File::Temp ();
use Test::More;
use Uncontended::Sys::Files qw(read_file write_file);
use Uncontended::Sys::Run   qw(run try_run);

my $models = "$RealBin/../../models";

# Most searches are shorter than an optimizing compilation.
sub search ($model, @names)
{
	my $dir = File::Temp->newdir;

	write_file("$dir/$_", read_file("$models/$_")) for $model, 'memory.inc';
	run([ 'spin', (map { "-D$_" } @names), '-a', $model ], dir => "$dir");
	run([qw(cc -O0 -w -DSAFETY -DNOFAIR -DMEMLIM=1024 -o pan pan.c)],
		dir => "$dir");
	return (try_run([qw(./pan -n -m20000 -w22)], dir => "$dir"))[1];
}

sub check_search ($model, @cast)
{
	my $report = search($model, @cast);

	like($report, qr/errors: 0$/m, join(' ', $model, @cast, 'has no error'));
	unlike(
		$report,
		qr/Search not completed|too small|out of memory|MEMLIM/,
		'in any of its states');
	note $report =~ /^\s*(\S+ states, stored)/m;
	return;
}

opendir my $list, $models or die "cannot list the models: $!";
for my $model (sort grep { /\.pml\z/ } readdir $list)
{
	my $text = read_file("$models/$model");
	my @casts = $text =~ /^ \* search (\w+)$/mg;
	my @mutants = $text =~ /^ \* mutant (.+)$/mg;

	check_search($model, $_) for @casts;
	check_search($model) unless @casts;

	ok(@mutants, 'it has mutants');
	for (@mutants)
	{
		my ($name, $cast, $error) = /\A(\w+)(?: in (\w+))?: (.+)\z/
		  or die "$model: cannot read mutant \"$_\"\n";

		die "$model: mutant $name is not in a cast that is searched\n"
		  if @casts && !grep { $_ eq ($cast // '') } @casts;
		like(
			search($model, $name, $cast // ()),
			qr/^pan:1: $error/m,
			"mutant $name fails");
	}
}

done_testing();
