#!/usr/bin/env perl
# On random scripts, the patched pgbench sends what stock sends and prints what
# stock prints.  To try more of them or others, set PGBENCH_SEEDS to FIRST-LAST.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin;
use lib "$FindBin::RealBin/../lib";

use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use RandomScript qw(random_script);

my $stock = $ENV{STOCK_PREFIX} // BAIL_OUT('STOCK_PREFIX is not set');
my ($first_seed, $last_seed) =
  ($ENV{PGBENCH_SEEDS} // '1-300') =~ /\A(\d+)-(\d+)\z/
  or BAIL_OUT('PGBENCH_SEEDS must be FIRST-LAST');

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--locale' => 'C', '--encoding' => 'UTF8' ]);
$node->append_conf(
	'postgresql.conf', q{
log_statement = all
log_parameter_max_length = -1
log_line_prefix = ''
log_checkpoints = off
autovacuum = off
});
$node->start;

my $script = $node->basedir . '/script';

# All that one run does which can be seen from outside, timings apart
sub observe ($program, @options)
{
	my $log_offset = -s $node->logfile;

	IPC::Run::run(
		[
			$program, '--no-vacuum', '--debug', '--report-per-command',
			'--dbname' => $node->connstr('postgres'),
			'--transactions' => 3,
			'--file' => $script,
			@options
		],
		'>' => \my $stdout,
		'2>' => \my $stderr,
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	my $status = $?;

	# How often a client looks for its result depends on when that arrives.
	$stderr =~ s/^pgbench: client 0 receiving\n//mg;
	$stdout =~ s/^(?:latency average|initial connection time|tps) =\K \S+//mg;
	$stdout =~ s/^ +\d+[.]\d{3} //mg;

	# A client that aborts in a pipeline may hang up before the server has
	# answered its Sync.  The server says so now, during the next run, or never.
	my $sent = slurp_file($node->logfile, $log_offset);
	$sent =~
	  s/^LOG:  could not (?:send data to|receive data from) client: .*\n//mg;
	$sent =~ s/^FATAL:  connection to client lost\n//mg;

	return {
		status => $status,
		stdout => $stdout,
		stderr => $stderr,
		sent => $sent,
	};
}

my ($completed, $statements, $errors) = (0, 0, q{});
for my $seed ($first_seed .. $last_seed)
{
	my ($text, @options) = random_script($seed);

	unlink $script;
	append_to_file($script, $text);

	my $expected = observe("$stock/bin/pgbench", @options);
	is_deeply(observe('pgbench', @options), $expected, "seed $seed")
	  or diag("pgbench @options\n$text");

	$completed++ if $expected->{status} == 0;
	$statements += () = $expected->{sent} =~ /^LOG:  (?:statement|execute)/mg;
	$errors .= $expected->{stderr};
}

# Agreement means little if the scripts all stop early, or none goes wrong.
my $scripts = $last_seed - $first_seed + 1;
note("$completed of $scripts scripts completed; $statements statements");
cmp_ok($completed, '>', $scripts / 3, 'many scripts run to the end');
cmp_ok($statements, '>', $scripts * 5, 'many statements are sent');
SKIP:
{
	my @kinds = (
		'undefined variable',
		'invalid variable name',
		'expected one row',
		'ERROR:  syntax error');

	skip('too few scripts to expect every error', scalar @kinds)
	  if $scripts < 300;
	ok(index($errors, $_) >= 0, "some script fails with: $_") for @kinds;
}

done_testing();
