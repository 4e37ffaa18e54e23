# Spin finds no error in any model, and the expected one in each mutant that
# the model's opening comment lists.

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

sub search ($text, @defines)
{
	my $dir = File::Temp->newdir;

	write_file("$dir/model.pml", $text);
	run([ 'spin', @defines, qw(-a model.pml) ], dir => "$dir");
	run([qw(cc -O1 -w -DSAFETY -DNOFAIR -o pan pan.c)], dir => "$dir");
	return (try_run([qw(./pan -n -m20000 -w26)], dir => "$dir"))[1];
}

opendir my $list, "$RealBin/../../models" or die "cannot list the models: $!";
for my $model (sort grep { /\.pml\z/ } readdir $list)
{
	my $text = read_file("$RealBin/../../models/$model");
	my %mutants = $text =~ /^ \* mutant (\w+): (.+)$/mg;
	my $report = search($text);

	like($report, qr/errors: 0$/m, "$model has no error");
	unlike(
		$report,
		qr/Search not completed|too small|out of memory/,
		'in any of its states');
	note $report =~ /^\s*(\S+ states, stored)/m;
	ok(%mutants, 'it has mutants');
	like(search($text, "-D$_"), qr/^pan:1: $mutants{$_}/m, "mutant $_ fails")
	  for sort keys %mutants;
}

done_testing();
