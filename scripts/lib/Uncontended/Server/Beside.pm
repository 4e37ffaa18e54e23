package Uncontended::Server::Beside;

# Sessions that have run a script and then stay open, doing nothing.
#
# They are the clients of a pgbench that sleeps.  It reads nothing meanwhile,
# and a listener's backend would block once its socket was full, so on our own
# clusters a relay stands in between and does the reading.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Time::HiRes qw(sleep time);
use Uncontended::Server::Pgbench;
use Uncontended::Server::Relay;
use Uncontended::Server::Running qw(with_parameters);
use Uncontended::Server::ScriptFiles;
use Uncontended::Sys::Child;

# pgbench cannot sleep much longer than this at once.
my $sleep = "\\sleep 2000 s\n" x 500;

# $group is { name, script, sessions }, and perhaps the script's { file }.
# Returns nothing if no session gets further for $patience seconds.
sub try_open ($class, $driver, $server, $workload, $group, $scratch,
	$patience = 60)
{
	my $relay = $server->is_ours && Uncontended::Server::Relay->new($server);
	my $scripts = Uncontended::Server::ScriptFiles->new(
		$server, $scratch,
		{
			%$group,
			script => "$group->{script}\n;\n\\shell echo ready\n$sleep"
		});
	my @command = (
		"$driver->{prefix}/bin/pgbench",
		qw(--no-vacuum --transactions=1),
		"--client=$group->{sessions}",
		$scripts->options,
		$driver->variables($workload),
		with_parameters(
			$server->conninfo,
			application_name => 'pgbench beside',
			$relay ? (port => $relay->{port}) : ()));
	my $child = Uncontended::Sys::Child->new(\@command,
		$server->client_env($driver->{prefix}));
	my ($ready, $deadline) = (-1);

	while ($ready < $group->{sessions})
	{
		sleep 0.01;
		my ($running, $output) = ($child->is_running, $child->output);
		my $count = $output =~ s/^ready\n//mg || 0;

		Uncontended::Server::Pgbench::client_failed($server, \@command,
			$scripts->in_users_terms($output))
		  if !$running || $output =~ /^pgbench: error/m;
		($ready, $deadline) = ($count, time + $patience) if $count > $ready;
		return if time > $deadline;
	}
	$relay->discard if $relay;
	return bless { child => $child, relay => $relay }, $class;
}

1;
