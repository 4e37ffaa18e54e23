package Uncontended::Server::Running;

# A server that we can talk to.  By itself, one that someone else runs;
# Uncontended::Server::Cluster adds what only an owner may do.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Time::HiRes               qw(time);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Run     qw(try_run);
use Uncontended::Sys::Secrets qw(redact);

our @EXPORT_OK = qw(with_parameters);

# Arguments:
#   prefix    the installation whose psql to use
#   conninfo  a connection string
#   env       variables for clients
#   database, user  to use in place of the string's
sub new ($class, %args)
{
	return bless { env => {}, %args }, $class;
}

# A connection string of either form, with those of %more that are defined.
sub with_parameters ($conninfo, %more)
{
	for my $name (grep { defined $more{$_} } sort keys %more)
	{
		$conninfo .=
		  $conninfo =~ m{\Apostgres(?:ql)?://}
		  ? ($conninfo =~ /\?/ ? '&' : '?') . "$name=" . $more{$name} =~
		  s/(\W)/sprintf '%%%02X', ord $1/gaer
		  : " $name='" . $more{$name} =~ s/(['\\])/\\$1/gr . "'";
	}
	return $conninfo;
}

# How a workload connects.
sub conninfo ($self)
{
	return with_parameters(
		$self->{conninfo},
		dbname => $self->{database},
		user => $self->{user});
}

sub is_ours ($self)
{
	return 0;
}

# The same server as we see it when we prepare it, perhaps in another database.
sub admin ($self, $database = $self->{database})
{
	return bless { %$self, database => $database }, ref $self;
}

# How to run a program of an installation: with its own libpq, whatever
# LD_LIBRARY_PATH says.  See Uncontended::Sys::Run.
sub client_env ($self, $prefix = $self->{prefix})
{
	my $path = join ':', "$prefix/lib", $ENV{LD_LIBRARY_PATH} || ();

	return (
		env => { %{ $self->{env} }, LD_LIBRARY_PATH => $path },
		tied => 1);
}

# @input are psql's options that say what to run.
sub psql_command ($self, $variables, @input)
{
	return [
		"$self->{prefix}/bin/psql",
		qw(--no-psqlrc --no-password --quiet --no-align --tuples-only),
		(map { ('--set', "$_=$variables->{$_}") } sort keys %$variables),
		qw(--set ON_ERROR_STOP=1),
		@input ? @input : qw(--file -),
		'--dbname',
		$self->conninfo
	];
}

# Returns success, output and errors.  In the SQL, :'name' quotes a variable.
sub try_sql ($self, $sql, %variables)
{
	return try_run($self->psql_command(\%variables),
		$self->client_env, input => $sql);
}

sub sql ($self, $sql, %variables)
{
	my ($ok, $out, $err) = $self->try_sql($sql, %variables);

	$self->failed('a statement failed', $err) unless $ok;
	return $out =~ s/\n\z//r;
}

# Run a psql script: { file } where it is, or { text }.  Errors call it by its
# { name }.  If it has a pattern for { harmless } errors, psql goes on to its
# end, and the first other error counts.  Returns the database in which it ended.
sub run_script ($self, $script, %variables)
{
	my ($file, $harmless) = @$script{qw(file harmless)};
	my ($ok, $out, $err) = try_run(
		$self->psql_command(
			\%variables,
			$harmless ? qw(--set ON_ERROR_STOP=0 --echo-errors) : (),
			'--file=' . ($file // '-'),
			'--command=\echo',
			'--command=\echo ended in :DBNAME'),
		$self->client_env,
		input => $script->{text});
	my $ours = $file // '<stdin>';
	my $place = qr/^psql:\Q$ours\E:/m;
	my $error = qr/$place\d+: (?:ERROR|FATAL|error):/;
	my ($first) =
	  grep { $harmless && /\A$error/ && !/$harmless/ } split /(?=$error)/,
	  $err;

	($ok, $err) = (0, $first =~ s/$place\d+: STATEMENT:.*//sr) if $first;
	my ($variable) =
	  $err =~ /at or near ":"\nLINE.*?(?<!:):['"]?([a-z_]\w*)/i;

	$self->failed(
		"$script->{name} failed",
		$err =~ s/^.*\bNOTICE: .*\n//mgr =~ s/$place/$script->{name}:/gr,
		$variable ? "Give the variable a value with -D $variable=VALUE." : ()
	) unless $ok;
	return $out =~ /.*^ended in (.*)\n\z/ms ? $1 : $self->{database};
}

sub failed ($self, $what, $output,
	$cure = 'Mend what it reports and try again.')
{
	return fail(redact("$what:\n$output"), $cure);
}

# { wal_bytes, xids } ever used, and the time { at } which that was so.
sub counters ($self)
{
	my %counters;

	@counters{qw(wal_bytes xids)} = split /\|/, $self->admin->sql(
		q{SELECT CASE WHEN pg_is_in_recovery() THEN 0
		         ELSE pg_current_wal_insert_lsn() - '0/0' END,
		         txid_snapshot_xmax(txid_current_snapshot())});
	return { %counters, at => time };
}

# What its processes have used so far, if we can know.
sub usage ($self)
{
	return;
}

1;
