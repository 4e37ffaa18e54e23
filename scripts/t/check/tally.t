# How "make check" counts.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use Uncontended::Check::Tally qw(tally);

sub counts ($output, $succeeded = 1)
{
	my $count = tally($output, $succeeded, sub ($file) { $file =~ /ours/ });

	return "$count->{passed} $count->{failed}";
}

is(counts("ok 1  - boolean  9 ms\nnot ok 2 + char 3 ms\n", 0),
	'1 1', 'pg_regress');
is(counts("t/theirs.pl .. \nok 1\nok 2 # skip no ldap\n"),
	'1 0', "upstream's skip");
is(counts("t/a.pl .. \nok 1\n1..1\nok\n"), '1 0', "prove's own verdict");
is( counts(
		"t/a.pl .. \nok 1\nnot ok 2 # TODO\n1..2\nok 1 - a\nok 2 - b\nok 3 - c\n"
	),
	'4 0',
	'pg_regress after prove');
is(counts("t/ours.pl .. \nok 1\nok 2 # skip no time\n"), '1 1', 'our skip');
is(counts("t/a.pl ..\nok 1\nt/ours.pl ... \n1..0 # SKIP no\n"),
	'1 1', 'our skipped file');
is(counts(<<'END', 0), '12 2', 'meson test');
1/4 postgresql:a / a/001_theirs  OK     2.10s   12 subtests passed
2/4 postgresql:a / a/002_theirs  SKIP   0.10s
3/4 postgresql:a / a/100_ours    SKIP   0.10s
4/4 postgresql:b / b/regress     ERROR  9.00s   exit status 1
END
is(counts("ok 1\n", 0), '1 1', 'a suite that dies');
is(counts("nothing to be done\n"), '0 1', 'a suite that runs nothing');

done_testing();
