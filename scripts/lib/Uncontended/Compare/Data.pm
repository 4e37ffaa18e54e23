package Uncontended::Compare::Data;

# One server's data between runs: put back as it was, written out, and in the
# buffers.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Uncontended::Compare::Room qw(COPY_LIMIT WAL_BUDGET);

my $saved = 'pgbench_compare_saved';

# A copy of a database has neither its owner, its privileges nor its settings.
my $copy = <<'END';
DROP DATABASE IF EXISTS :"to" WITH (FORCE);
SELECT format('CREATE DATABASE %I TEMPLATE %I OWNER %s', :'to', datname, datdba::regrole)
       || CASE WHEN :SERVER_VERSION_NUM >= 150000 THEN ' STRATEGY FILE_COPY' ELSE '' END
FROM pg_database WHERE datname = :'from' \gexec
UPDATE pg_database SET datacl = (SELECT datacl FROM pg_database WHERE datname = :'from')
WHERE datname = :'to';
INSERT INTO pg_db_role_setting
SELECT new.oid, setrole, setconfig
FROM pg_db_role_setting, pg_database old, pg_database new
WHERE setdatabase = old.oid AND old.datname = :'from' AND new.datname = :'to';
END

# A temporary function leaves nothing in the user's database.
my $prewarm = <<'END';
CREATE FUNCTION pg_temp.prewarm(regclass, text, text, int8, int8) RETURNS int8
  AS '$libdir/pg_prewarm', 'pg_prewarm' LANGUAGE C;
SELECT sum(pg_temp.prewarm(oid, 'buffer', 'main', NULL, NULL))
FROM pg_class WHERE relkind IN ('r', 'i', 't', 'm') AND relpersistence <> 't';
END

sub new ($class, $server, $workload, %variables)
{
	my $self = bless {
		server => $server,
		workload => $workload,
		variables => \%variables,
		unwritten => 0
	}, $class;

	$self->reset_by_sql if $workload->{reset};
	if ($server->is_ours)
	{
		$self->{bytes} =
		  $server->admin->sql('SELECT pg_database_size(current_database())');
		$self->{is_saved} =
			 $workload->{keeps_changes}
		  && $self->{bytes} <= COPY_LIMIT
		  && $server->{database} ne 'template1'
		  && !$server->admin->sql('SELECT count(*) FROM pg_prepared_xacts')
		  && $self->copy_database($server->{database}, $saved);
	}
	$self->checkpoint;
	return $self;
}

sub copy_database ($self, $from, $to)
{
	$self->{server}->admin('template1')->sql($copy, from => $from, to => $to);
	return 1;
}

sub reset_by_sql ($self)
{
	my $workload = $self->{workload};

	$self->{server}->admin->run_script(
		{
			name => $workload->{reset_file} || 'the reset',
			text => $workload->{reset}
		},
		%{ $self->{variables} });
	return;
}

sub checkpoint ($self)
{
	$self->{server}->admin->sql('CHECKPOINT');
	$self->{unwritten} = 0;
	return;
}

# Whether every run starts from the same rows.
sub is_put_back ($self)
{
	return $self->{is_saved} || !$self->{workload}{keeps_changes};
}

# After a run that used { wal_bytes, xids }.  A checkpoint makes the next run
# write whole pages, which a server in steady work rarely does, so unless it is
# $wanted it waits until that run could outgrow the recycled segments.
sub put_back ($self, $used, $wanted)
{
	return unless $used->{wal_bytes} || $used->{xids};
	if ($self->{is_saved} && $used->{xids})
	{
		$self->copy_database($saved, $self->{server}{database});
		$self->{unwritten} = 0;
		$self->warm_buffers;
		return;
	}
	$self->reset_by_sql if $self->{workload}{reset} && !$self->{is_saved};
	$self->{unwritten} += $used->{wal_bytes};
	$self->checkpoint
	  if $wanted
	  || $self->{unwritten} + 1.2 * $used->{wal_bytes} > WAL_BUDGET;
	return;
}

# Read the database into the buffers.  False if it does not fit, or if the
# installation lacks pg_prewarm.
sub warm_buffers ($self)
{
	my $admin = $self->{server}->admin;

	return 0 if !$self->{bytes} || $self->{bytes} > COPY_LIMIT;
	my ($ok, $out) = $admin->try_sql(<<"END", bytes => $self->{bytes});
SELECT :bytes < pg_size_bytes(current_setting('shared_buffers')) AS fits \\gset
\\if :fits
$prewarm
\\endif
END

	return $ok && length $out;
}

1;
