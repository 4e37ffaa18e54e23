package Uncontended::Compare::Guest;

# Being a guest on a running server: what we may ask of it, and how our
# settings reach our sessions.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Server::Beside;
use Uncontended::Server::Running;
use Uncontended::Server::Script qw(lifts_read_only session_state);
use Uncontended::Sys::Command   qw(fail);

our @EXPORT_OK =
  qw(check_writes check_set_up visit check_capacity give_settings);

# The connection variables that the user set, before they are cleared.
my %credentials =
  map { $_ => $ENV{$_} } grep { /\APG(?:PASS|SSL|SERVICEFILE)/ } keys %ENV;

sub scripts_of ($workload)
{
	return grep { defined $_->{script} } $workload->parts, $workload->beside;
}

sub check_writes ($side, $workload)
{
	fail(
		"workload $workload->{name} would change the $side server, which is not ours",
		'Add --allow-writes if that database may be overwritten.')
	  if $workload->{writes}
	  || @{ $workload->{setups} }
	  || (grep { ($_->{builtin} // 'select-only') ne 'select-only' }
		$workload->parts)
	  || grep { lifts_read_only($_->{script}) } scripts_of($workload);
	return;
}

# The mode of a PgBouncer before the server: "session", "transaction", or
# nothing if there is none.
sub pool_mode ($server)
{
	# A pooler gives its backend the client's name with SET, if at all.
	my $probe = $server->admin;

	$probe->{env} = {
		%{ $server->{env} },
		PGOPTIONS => undef,
		PROBE_PSQL => "$server->{prefix}/bin/psql",
		PROBE_CONNINFO => $server->conninfo
	};
	return
	  if $probe->sql(
		"SELECT source FROM pg_settings WHERE name = 'application_name'") eq
	  'client';

	# In session mode we keep our backend, and a second client gets another.
	my ($ours, @others) = split ' ', $probe->sql(<<'END');
SELECT pg_backend_pid();
\! timeout 5 "$PROBE_PSQL" -XAtw -c 'SELECT -pg_backend_pid()' -d "$PROBE_CONNINFO"
SELECT pg_backend_pid();
END

	return (grep { $_ < 0 ? $_ == -$ours : $_ != $ours } @others)
	  ? 'transaction'
	  : 'session';
}

sub cannot_carry ($server, $what, $cure = 'Leave that out')
{
	return fail(
		"the $server->{name} side is a pooler in transaction mode, which cannot carry $what",
		"$cure, or use a pool in session mode.");
}

sub check_transaction_mode ($server, $workload)
{
	cannot_carry($server, "pgbench's prepared statements", 'Use -M extended')
	  if $workload->{protocol} eq 'prepared';
	cannot_carry($server, 'sessions that stay open beside the clients')
	  if $workload->sessions_beside;
	for my $part (scripts_of($workload))
	{
		my $command = session_state($part->{script}) or next;

		cannot_carry($server,
				'the session state of '
			  . ($part->{file} // $part->{name})
			  . ":$command->{line}");
	}
	return;
}

sub check_set_up ($server, @settings)
{
	cannot_carry(
		$server,
		"the set-up's SET $settings[0]",
		'Load the data directly'
	) if @settings && ($server->{pool_mode} // '') eq 'transaction';
	return;
}

# Returns the side's server.
sub visit ($plan, $side, $workload, $prefix)
{
	my $server = Uncontended::Server::Running->new(
		name => $side,
		prefix => $prefix,
		conninfo => $plan->{$side}{conninfo},
		database => $plan->{dbname},
		user => $plan->{username},
		env => {%credentials});

	$server->{pool_mode} = pool_mode($server) // '';
	check_transaction_mode($server, $workload)
	  if $server->{pool_mode} eq 'transaction';
	return $server;
}

# One more session than the clients watches their waits.
sub check_capacity ($server, $sessions, $driver, $scratch)
{
	return if $server->{pool_mode} eq 'transaction';
	if ($server->{pool_mode})
	{
		my %group = (
			name => 'a test of the pool',
			script => 'SELECT 1',
			sessions => ++$sessions);

		Uncontended::Server::Beside->try_open($driver, $server, {}, \%group,
			$scratch, 5)
		  or fail(
			"the $server->{name} side's pool does not give us $sessions sessions at once",
			'Raise its pool_size, use fewer clients, or use a pool in transaction mode.'
		  );
		return;
	}
	my $free = $server->sql(
		q{SELECT current_setting('max_connections')::int - count(*)
		         - current_setting('superuser_reserved_connections')::int
		  FROM pg_stat_activity WHERE backend_type = 'client backend'});

	fail(
		"the $server->{name} server has $free free connections, and we need $sessions",
		'Raise its max_connections, or use fewer clients.'
	) if $free < $sessions;
	return;
}

sub check_pooled_settings ($server, $settings, $read_only, $workload)
{
	cannot_carry(
		$server,
		"session settings such as $_",
		'Set them with ALTER ROLE') for sort keys %$settings;
	cannot_carry(
		$server,
		'the setting that keeps your script from writing',
		'Add --allow-writes, use a read-only role')
	  if $read_only
	  && $workload->is_users
	  && $server->sql('SHOW transaction_read_only') ne 'on';
	return;
}

# Someone else's server gets settings for our own sessions only.
sub give_settings ($server, $settings, $read_only, $workload)
{
	my %wanted = (
		%$settings, $read_only ? (default_transaction_read_only => 'on') : ()
	);

	return check_pooled_settings($server, $settings, $read_only, $workload)
	  if $server->{pool_mode} eq 'transaction';
	return $server->{session_settings} = \%wanted if $server->{pool_mode};

	$wanted{'pgbench_compare.options'} = 'on';
	$server->{env}{PGOPTIONS} = join ' ',
	  map { "-c $_=" . $wanted{$_} =~ s/([\\\s])/\\$1/gr } sort keys %wanted;

	# libpq drops PGOPTIONS if a connection string or service has its own.
	fail(
		"the $server->{name} server's connection has its own \"options\", which hide ours",
		"Take them out, and give them with --set or --set-$server->{name}.")
	  unless $server->sql(
		"SELECT current_setting('pgbench_compare.options', true)");
	return;
}

1;
