package Uncontended::Compare::Waits;

# What a server's sessions wait for while a piece of work runs.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util  qw(sum0);
use Time::HiRes qw(sleep);
use Uncontended::Sys::Child;

our @EXPORT_OK = qw(sample_waits);

# Running sessions count as "CPU", so that the shares have a denominator.
# NOTIFY's lock is on an object numbered 0.
my $sampler = <<'END';
SELECT 'sample ' || coalesce(wait_event_type || ':' || wait_event, 'CPU')
  || CASE WHEN wait_event IS DISTINCT FROM 'object' THEN ''
          WHEN pid IN (SELECT pid FROM pg_locks WHERE NOT granted AND objid <> 0)
          THEN ' (not NOTIFY)' ELSE '' END
FROM pg_stat_activity
WHERE state = 'active' AND pid <> pg_backend_pid()
  AND application_name <> 'psql' AND backend_type = 'client backend'
  AND wait_event IS DISTINCT FROM 'ClientRead'
UNION ALL SELECT 'looked'
\watch 0.01
END

# Returns { event => share of the samples }.
sub sample_waits ($server, $work)
{
	my $admin = $server->admin;
	my $psql = Uncontended::Sys::Child->new($admin->psql_command({}),
		$admin->client_env, input => $sampler);
	my %count;

	sleep 0.005 while $psql->is_running && $psql->output !~ /^looked$/m;
	$work->();

	$count{$_}++ for $psql->output =~ /^sample (.+)\n/mg;
	my $total = sum0(values %count);
	return { map { $_ => $count{$_} / $total } keys %count };
}

1;
