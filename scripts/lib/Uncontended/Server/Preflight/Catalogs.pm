package Uncontended::Server::Preflight::Catalogs;

# What a cluster's catalogs say that it needs.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Server::Cluster;
use Uncontended::Server::Preflight::Files    qw(control_data);
use Uncontended::Server::Preflight::Skeleton qw(copy_skeleton);
use Uncontended::Server::Running             qw(with_parameters);
use Uncontended::Sys::Files                  qw(decode_bytes);
use Uncontended::Sys::Run                    qw(try_run);

our @EXPORT_OK = qw(read_catalogs);

# Nothing that the cluster's users defined may run in our session.
my %env = (
	PGCLIENTENCODING => 'SQL_ASCII',
	PGCONNECT_TIMEOUT => 10,
	PGOPTIONS => join ' ',
	map { "-c $_" }
	  qw(search_path=pg_catalog default_transaction_read_only=on event_triggers=off
	  session_preload_libraries= local_preload_libraries=));

my $shared = <<'END';
SELECT json_build_object(
  'databases', ARRAY(SELECT json_build_array(datname, datallowconn) FROM pg_database
    WHERE datname <> 'template0' AND datconnlimit <> -2),
  'plugins', ARRAY(SELECT DISTINCT plugin FROM pg_replication_slots WHERE plugin IS NOT NULL),
  'settings', ARRAY(SELECT json_build_object(
      'name', lower(split_part(item, '=', 1)), 'value', substr(item, strpos(item, '=') + 1),
      'where', concat_ws(' in ', 'role "' || rolname || '"', 'database "' || datname || '"',
        CASE WHEN setrole = 0 AND setdatabase = 0 THEN 'every role' END))
    FROM pg_db_role_setting LEFT JOIN pg_roles r ON r.oid = setrole
      LEFT JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) item))
END

my $local = <<'END';
WITH columns AS (
  SELECT attrelid::regclass || '.' || attname AS name, atttypid, attcollation, attcompression
  FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0 AND NOT attisdropped),
locales AS (
  SELECT datlocprovider AS provider, coalesce(datlocale, datcollate) AS locale, datcollversion AS version
  FROM pg_database WHERE datname = current_database()
  UNION SELECT 'c', unnest(ARRAY[datcollate, datctype]), NULL
  FROM pg_database WHERE datname = current_database()
  UNION SELECT collprovider, coalesce(colllocale, collcollate), collversion FROM pg_collation
  WHERE collprovider <> 'd' AND (oid IN (SELECT attcollation FROM columns)
    OR oid IN (SELECT refobjid FROM pg_depend WHERE refclassid = 'pg_collation'::regclass AND objid >= 16384)))
SELECT json_build_object(
  'extensions', ARRAY(SELECT json_build_array(extname) FROM pg_extension),
  'libraries', ARRAY(SELECT to_json(probin || array_agg(DISTINCT prosrc)) FROM pg_proc
    WHERE probin IS NOT NULL GROUP BY probin),
  'collations', ARRAY(SELECT json_build_array(provider, locale, version) FROM locales),
  'features', ARRAY(
    SELECT json_build_array('lz4', min(name)) FROM columns WHERE attcompression = 'l' HAVING count(*) > 0
    UNION ALL SELECT json_build_array('xml', min(name)) FROM columns JOIN pg_type t ON t.oid = atttypid
    WHERE 'xml'::regtype IN (t.oid, typelem, typbasetype) HAVING count(*) > 0))
END

# Returns the decoded answer, or undef and why there is none.
sub ask ($server, $database, $sql)
{
	my $there = $server->admin($database);
	my ($ok, $out, $err) = try_run(
		$there->psql_command({}), $there->client_env,
		input => $sql,
		as_runner => 1);

	return $ok
	  ? decode_bytes($out)
	  : (undef, $err =~ s/.*(?:FATAL|ERROR): +|\s+\z//sgr);
}

# Returns what a server says, or undef and why it says nothing.
sub survey ($server)
{
	my ($found, $why);

	($found, $why) = $found ? $found : ask($server, $_, $shared)
	  for qw(postgres template1);
	return (undef, $why) unless $found;

	my %databases;
	$found->{gaps} = [];
	for my $database (@{ $found->{databases} })
	{
		my ($name, $is_open) = @$database;
		my ($needs, $error) =
		  $is_open
		  ? ask($server, $name, $local)
		  : (undef, 'it allows no connections');

		$needs ? $databases{$name} = $needs : push @{ $found->{gaps} },
		  "database \"$name\": $error";
	}
	return { %$found, databases => \%databases };
}

sub survey_live ($cluster, $login, $prefix)
{
	return (undef, 'it listens nowhere') unless $cluster->{server}{host};

	my ($found, $why);
	for my $user ($login->{PGUSER} // ($cluster->{owner} // (), 'postgres'))
	{
		my $server = Uncontended::Server::Running->new(
			prefix => $prefix,
			conninfo =>
			  with_parameters('', %{ $cluster->{server} }, user => $user),
			env => { %$login, %env });

		($found, $why) = survey($server);
		return { %$found, live => 1 } if $found;
	}
	return (undef, $why);
}

sub survey_copy ($cluster, $scratch, $prefix, $name)
{
	my @result = eval {
		my $server = Uncontended::Server::Cluster->new(
			name => $name,
			prefix => $prefix,
			scratch => $scratch,
			origin => $cluster->{data},
			copy =>
			  sub ($to) { copy_skeleton($cluster->{data}, $to, $prefix) });

		$server->start(qw(autovacuum off fsync off));
		survey(
			Uncontended::Server::Running->new(
				%$server{qw(prefix conninfo)},
				env => \%env));
	};

	die $@ if $@ eq "interrupted\n";
	return @result
	  ? @result
	  : (undef, $@ =~ /((?:FATAL|PANIC|error):.*)/ ? $1 : $@);
}

# Ask the running server.  Failing that, let the installations try a copy, until
# one can read it all.  Returns { databases, settings, plugins, gaps, live }.
sub read_catalogs ($cluster, $login, $scratch, @installations)
{
	my @prefixes = map { $scratch->reachable($_) } @installations;
	my ($found, $refusal) =
	  $cluster->{server} ? survey_live($cluster, $login, $prefixes[0]) : ();
	my ($why, $reader);

	return $found if $found;
	for my $i (keys @prefixes)
	{
		my ($seen, $error) =
		  survey_copy($cluster, $scratch, $prefixes[$i], "copy$i");

		$why //= $error;
		next unless $seen;
		$found = $seen if !$found || @{ $seen->{gaps} } < @{ $found->{gaps} };
		$reader //= $prefixes[$i];
		last unless @{ $found->{gaps} };
	}
	push @{ $found->{gaps} },
	  'what changed since the last checkpoint, because '
	  . (
		$refusal
		? "the server did not answer (set PGUSER or PGPASSWORD for a superuser): $refusal"
		: 'it was not shut down cleanly')
	  if $found
	  && control_data($reader, $cluster->{data})->{'Database cluster state'}
	  !~ /\Ashut down/;
	return $found // {
		settings => [],
		plugins => [],
		databases => {},
		gaps =>
		  ["the catalogs, and so extensions, collations and columns: $why"]
	};
}

1;
