package Differential::Server;

# A server whose flushes, clock and standby obey the test.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Differential::Controls;
use Differential::Databases qw(database database_names);
use Differential::Processes qw(asleep await);
use Differential::Session;
use Differential::Standby;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(slurp_file);

# Nothing is to write WAL, take a lock or time out of its own accord.
my $SETTINGS = q{
fsync = on
wal_sync_method = fdatasync
autovacuum = off
bgwriter_lru_maxpages = 0
checkpoint_timeout = 1d
shared_buffers = 64MB
max_wal_size = 10GB
max_connections = 20
max_prepared_transactions = 20
max_parallel_workers_per_gather = 0
deadlock_timeout = 30min
wal_sender_timeout = 0
wal_log_hints = off
jit = off
log_statement = none
log_replication_commands = off
};

# No page has room for 1000 tuples, so such a lock can only stand for a queue.
# One who has NOTIFY's lock can only be waiting for an earlier notifier.
my $QUERIES = q{
PREPARE waits(int[]) AS
	WITH locks AS MATERIALIZED (SELECT * FROM pg_locks)
	SELECT a.pid,
		CASE WHEN wait_event = 'transactionid' AND a.pid IN (SELECT pid FROM locks
			WHERE classid = 'pg_database'::regclass AND objid = 0)
		THEN 'Lock:object'
		ELSE coalesce(wait_event_type || ':' || wait_event, 'nothing') END,
		pg_blocking_pids(a.pid), coalesce(waitstart::text, ''), backend_xid
	FROM pg_stat_get_activity(NULL) a LEFT JOIN locks l
		ON l.pid = a.pid AND NOT granted AND coalesce(tuple, 0) < 1000
	WHERE a.pid = ANY ($1);
PREPARE is_waiting(int) AS
	SELECT 1 FROM pg_stat_get_activity($1)
	WHERE wait_event_type <> 'LWLock' OR wait_event = 'WALWrite';
SET plan_cache_mode = force_generic_plan
};

sub new ($class, $name, $prefix)
{
	my $node = PostgreSQL::Test::Cluster->new($name, install_path => $prefix);
	my $controls = Differential::Controls->new;
	my $self = bless { node => $node, controls => $controls }, $class;

	$node->init(allows_streaming => 1, no_data_checksums => 1);
	$node->append_conf('postgresql.conf', $SETTINGS);
	$controls->start_server($node);
	$self->{$_} = $self->own_session($_, 'postgres') for qw(monitor flusher);
	$self->query($QUERIES);
	for my $name (database_names())
	{
		$self->query("CREATE DATABASE $name");
		$self->{keepers}{$name} = $self->own_session('keeper', $name);
		$self->{keepers}{$name}->query($_)
		  for @{ database($name)->{make} // [] };
	}
	$self->{pids} = {
		postmaster => slurp_file($node->data_dir . '/postmaster.pid') =~
		  /\A(\d+)/,
		map { split /\|/ }
		  $self->query('SELECT backend_type, pid FROM pg_stat_activity')
	};
	return $self;
}

sub own_session ($self, $name, $database)
{
	return Differential::Session->new(
		$self->{node}, $name, {},
		database => $database,
		synchronous_commit => 'local');
}

sub node     ($self)       { return $self->{node}; }
sub controls ($self)       { return $self->{controls}; }
sub standby  ($self)       { return $self->{standby}; }
sub query    ($self, $sql) { return $self->{monitor}->query($sql); }

# The processes, other than its peers, that a session may be waiting for.
sub helpers ($self)
{
	return $self->{pids}{walwriter}, $self->{flusher}->pid;
}

# By PID: { event, blockers, lock, all }.  "lock" is true of a wait that
# pg_locks shows, and "all" changes whenever the process has got any further.
sub waits ($self, @pids)
{
	my $list = join ',', @pids;
	my %waits;

	for my $row (@pids ? $self->query("EXECUTE waits('{$list}')") : ())
	{
		my ($pid, @fields) = split /\|/, $row;

		@{ $waits{$pid} }{qw(all event blockers lock)} = ($row, @fields);
	}
	return \%waits;
}

sub is_waiting ($self, $pid)
{
	return scalar $self->query("EXECUTE is_waiting($pid)");
}

sub prepared_transactions ($self)
{
	return $self->query('SELECT gid FROM pg_prepared_xacts ORDER BY 1');
}

sub reset_database ($self, $name)
{
	my $statements = database($name)->{reset};

	$self->{keepers}{$name}->query($_) for @$statements;
	return;
}

sub final_rows ($self, $name)
{
	my $keeper = $self->{keepers}{$name};

	$keeper->query("ROLLBACK PREPARED '$_'") for $self->prepared_transactions;
	return $keeper->query(database($name)->{final});
}

sub start_flush ($self)
{
	return $self->{flusher}
	  ->start(q{SELECT pg_logical_emit_message(false, '', '', true)});
}

# The flush that is held is never a session's, so any session may be stopped.
sub hold_flush ($self)
{
	$self->{controls}->hold_flushes(1);
	$self->start_flush;
	return await(
		'a flush to begin',
		sub () {
			asleep($self->helpers)
			  && $self->query(
				"SELECT 1 FROM pg_stat_activity WHERE wait_event = 'WalSync'"
			  );
		});
}

sub release_flush ($self)
{
	$self->{controls}->hold_flushes(0);
	return $self->{flusher}->answer;
}

sub flush_all ($self)
{
	$self->start_flush;
	return $self->{flusher}->answer;
}

sub needs_standby ($self)
{
	return $self->{needs_standby};
}

# The postmaster tells everyone, and the checkpointer then tells the committers.
sub require_standby ($self, $required)
{
	my @told = (
		@{ $self->{pids} }{qw(postmaster checkpointer)},
		$self->{standby} ? $self->{standby}->pid : ());

	$self->{node}->append_conf('postgresql.auto.conf',
		"synchronous_standby_names = '" . ($required ? '*' : '') . "'");
	kill HUP => $told[0];
	await(
		'a reload',
		sub () { my $look = asleep(@told); $look && $look eq asleep(@told) });
	$self->{needs_standby} = $required;
	return;
}

sub add_standby ($self)
{
	$self->{standby} = Differential::Standby->new(@$self{qw(node monitor)});
	return;
}

sub remove_standby ($self)
{
	return delete($self->{standby})->leave;
}

1;
