package Uncontended::Server::Pooler;

# Finding out whether PgBouncer stands before a server, and in which mode.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';


our @EXPORT_OK = qw(pool_mode);

# Returns "session", "transaction", or nothing for a direct connection.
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

1;
