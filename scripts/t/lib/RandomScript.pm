package RandomScript;

# Makes up pgbench scripts, for comparing one build of pgbench with another.
# Most run to the end; the rest fail in the ways that users' scripts do.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter qw(import);

our @EXPORT_OK = qw(random_script);

# Names that hold numbers, among them prefixes of each other and a non-ASCII one
my @NUMBERS = (qw(a ab abc A _n n1 p_a p_ab), "\xc3\xa9t\xc3\xa9");
my @BUILT_IN = qw(scale client_id random_seed default_seed);

# Names that hold anything, or nothing yet
my @OTHERS = qw(t u p_t late never);

my @TEXTS = (
	qw(007 -0 +5 1e3 .5 yes of NULL word :a a:b 9223372036854775808),
	' 12', 'two words', 'x' x 200);

my @EXTREMES = (
	qw(0 -1 9 10 99 100 4294967295 4294967296 9223372036854775807),
	qw(-9223372036854775808 1e300 -1.5e-300 0.1 true false null),
	'1.0 / 0',
	'sqrt(-1)',
	'pi()');

sub pick   (@choices) { return $choices[ rand @choices ]; }
sub one_in ($n)       { return rand($n) < 1; }

# Between one and $most results of calling $make
sub some ($most, $make)
{
	return map { $make->() } 0 .. rand $most;
}

sub number ($depth)
{
	return q{:} . pick(@OTHERS) if one_in(300);
	return pick(@EXTREMES) if one_in(300);
	return pick(1 + int rand 50, '2.5', map { q{:} . pick(@NUMBERS) } 1 .. 3)
	  if $depth == 0;

	my ($x, $y) = map { number(int rand $depth) } 1 .. 2;
	return pick(
		"($x + $y)",
		"($x - $y)",
		"($x * $y % 1000)",
		"($x / (abs($y) + 1))",
		"($x / -7 + random(1, 1000))",
		"(random(-9, 9) - $x % 11)",
		"($x # $y)",
		"int($x)",
		"double($x)",
		"least($x, $y, 40)",
		"debug($x)",
		"(hash($x) % 100)",
		"permute($x, 100)",
		"random(-100, abs($x))",
		'random_zipfian(1, 100, 1.5)',
		'random_gaussian(1, 100, 2.5)',
		'CASE WHEN ' . condition($depth - 1) . " THEN $x ELSE $y END");
}

sub condition ($depth)
{
	my ($x, $y) = map { number($depth) } 1 .. 2;

	return pick(
		"$x < $y",
		"$x <> $y",
		"$x IS NOT NULL",
		"($x > 10 AND NOT $y > 20)",
		"(true OR :never)");
}

# Text that is, or only looks like, a reference to a variable
sub reference ()
{
	my $name = pick(@NUMBERS, @BUILT_IN, @OTHERS);

	return pick((":$name") x 4,
		"::$name", ":::$name", ":$name:$name", ":${name}x", ": $name", ':1');
}

sub column ()
{
	return reference() if one_in(100);
	return pick(
		q{(:} . pick(@NUMBERS) . q{)::text},
		q{:} . pick(@NUMBERS) . q{::numeric::text},
		q{'12:30'::time});
}

# Outside simple mode, a reference in quotes makes a parameter of no type.
sub quoted_column ()
{
	return q{'} . join(pick(q{}, q{ }), some(4, \&reference)) . q{'};
}

sub select_list ($simple)
{
	return join pick(', ', ",\n  "),
	  some(4, sub { $simple && one_in(2) ? quoted_column() : column() });
}

# A command's text never ends in a name or a colon, because stock pgbench then
# reads on past the end of it.
sub capture ($simple)
{
	my $name = one_in(60) ? 'not valid' : pick(qw(a ab unread));
	my $rows = one_in(30) ? pick(0, 2) : 1;
	my $query =
		"SELECT :@{[ pick(@NUMBERS) ]}::numeric + g AS \"$name\", "
	  . pick(q{NULL}, q{'yes'}, q{''}, q{1.50}, q{repeat('ab', 40)})
	  . " AS t FROM generate_series(1, $rows) g";

	$query = "SELECT 5 AS u \\; $query" if $simple && one_in(3);
	return "$query " . pick('\gset', '\aset') . pick(q{}, ' p_');
}

sub branch ($simple, $depth)
{
	my $body = sub {
		some(3, sub { command($simple, $depth - 1) });
	};

	return (
		'\if ' . condition(1),
		$body->(),
		one_in(2) ? ('\elif ' . condition(1), $body->()) : (),
		one_in(2) ? ('\else', $body->())                 : (),
		'\endif');
}

sub rare_command ()
{
	return pick(
		'\set 1st 1',
		'\SET a-b 1',
		'\sleep :never us',
		'\sleep :client_id us',
		'\shell test :never',
		'\setshell n1 echo :scale',
		'\setshell 1st echo 1',
		'\set scale 3',
		'\set a (');
}

# The lines of one command
sub command ($simple, $depth)
{
	my $query = sub { 'SELECT ' . select_list($simple) . q{;} };

	return rare_command() if one_in(40);
	return branch($simple, $depth) if $depth > 0 && one_in(5);
	return ('\startpipeline', some(3, $query), '\endpipeline')
	  if !$simple && one_in(12);
	return capture($simple) if one_in(5);
	if (one_in(6))
	{
		my $name = pick(qw(t u late));
		return (
			"\\set $name " . pick(@EXTREMES, map { ":$_" } @BUILT_IN),
			$simple ? "SELECT ':$name';" : "SELECT :${name}::text;");
	}
	return '\set ' . pick(@NUMBERS) . pick(q{ }, " \\\n ") . number(3)
	  if one_in(2);
	return $query->();
}

# The text of the script for a seed, followed by the options to run it with
sub random_script ($seed)
{
	srand $seed;

	my $protocol = pick(qw(simple simple extended prepared));
	my @lines = map { command($protocol eq 'simple', 2) } 0 .. 3 + rand 8;
	my $text = join q{}, map { "$_\n" } @lines;
	$text =~ s/\n/\r\n/g if one_in(3);

	my @definitions = (
		(map { "$_=" . int rand 100 } grep { !one_in(60) } @NUMBERS),
		(map { "$_=" . pick(@TEXTS) } grep { one_in(2) } qw(t u)),
		(map { "$_=4" } grep { one_in(8) } @BUILT_IN));

	return ($text, "--protocol=$protocol",
		"--random-seed=$seed", map { "--define=$_" } @definitions);
}

1;
