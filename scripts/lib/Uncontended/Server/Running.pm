package Uncontended::Server::Running;

# A server that we can talk to.  By itself, one that someone else runs;
# Uncontended::Server::Cluster adds what only an owner may do.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Run     qw(spawn try_run);

# Arguments:
#   prefix    the installation whose psql to use
#   conninfo  a connection string
#   env       variables for clients
sub new ($class, %args)
{
	return bless { env => {}, %args }, $class;
}

sub conninfo ($self)
{
	return $self->{conninfo};
}

sub is_ours ($self)
{
	return 0;
}

# How to run a program of an installation: with its own libpq, whatever
# LD_LIBRARY_PATH says.  See Uncontended::Sys::Run.
sub client_env ($self, $prefix = $self->{prefix})
{
	my $path = join ':', "$prefix/lib", $ENV{LD_LIBRARY_PATH} || ();

	return (env => { %{ $self->{env} }, LD_LIBRARY_PATH => $path });
}

sub psql_command ($self, %variables)
{
	return [
		"$self->{prefix}/bin/psql",
		qw(--no-psqlrc --no-password --quiet --no-align --tuples-only),
		(map { ('--set', "$_=$variables{$_}") } sort keys %variables),
		qw(--set ON_ERROR_STOP=1 --file - --dbname),
		$self->conninfo
	];
}

# Returns success, output and errors.  In the SQL, :'name' quotes a variable.
sub try_sql ($self, $sql, %variables)
{
	return try_run($self->psql_command(%variables),
		$self->client_env, input => $sql);
}

sub sql ($self, $sql, %variables)
{
	my ($ok, $out, $err) = $self->try_sql($sql, %variables);

	$self->failed('a statement failed', $err) unless $ok;
	return $out =~ s/\n\z//r;
}

# Run SQL in the background with its output to a handle; returns the PID.
sub spawn_sql ($self, $sql, $out)
{
	return spawn(
		$self->psql_command, $self->client_env,
		input => $sql,
		out => $out);
}

sub failed ($self, $what, $output)
{
	return fail("$what:\n$output", 'Mend what it reports and try again.');
}

# Bytes of WAL ever inserted.
sub wal_position ($self)
{
	return $self->sql(
		q{SELECT CASE WHEN pg_is_in_recovery() THEN 0
		         ELSE pg_current_wal_insert_lsn() - '0/0' END});
}

# CPU seconds used so far, if we can know.
sub cpu_seconds ($self)
{
	return;
}

1;
