package Uncontended::Server::Preflight::Catalogs;

# What a cluster's catalogs say that it needs.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Server::Cluster;
use Uncontended::Server::Preflight::Files qw(control_data);
use Uncontended::Server::Preflight::Skeleton
  qw(copy_skeleton room_for_skeleton skeleton_files);
use Uncontended::Server::Running qw(with_parameters);
use Uncontended::Sys::Command    qw(stop_if_interrupted);
use Uncontended::Sys::Files      qw(decode_bytes);
use Uncontended::Sys::Run        qw(try_run);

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
  'databases', (SELECT json_object_agg(datname, json_build_object(
      'is_open', datallowconn, 'collations', json_build_array(
        json_build_array(datlocprovider, coalesce(datlocale, datcollate), datcollversion,
          format('ALTER DATABASE %I REFRESH COLLATION VERSION', datname)),
        json_build_array('c', datcollate), json_build_array('c', datctype))))
    FROM pg_database WHERE datname <> 'template0' AND datconnlimit <> -2),
  'release', current_setting('server_version'),
  'plugins', ARRAY(SELECT DISTINCT plugin FROM pg_replication_slots WHERE plugin IS NOT NULL),
  'settings', ARRAY(SELECT json_build_object(
      'name', lower(split_part(item, '=', 1)), 'value', substr(item, strpos(item, '=') + 1),
      'item', item, 'reset', format('ALTER ROLE %s%s RESET %I;', coalesce(quote_ident(rolname), 'ALL'),
        ' IN DATABASE ' || quote_ident(datname), split_part(item, '=', 1)),
      'where', concat_ws(' in ', 'role "' || rolname || '"', 'database "' || datname || '"',
        CASE WHEN setrole = 0 AND setdatabase = 0 THEN 'every role' END))
    FROM pg_db_role_setting LEFT JOIN pg_roles r ON r.oid = setrole
      LEFT JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) item))
END

my $local = <<'END';
WITH columns AS (
  SELECT attrelid::regclass || '.' || attname AS name, atttypid, attcollation, attcompression
  FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0 AND NOT attisdropped),
collations AS (
  SELECT * FROM pg_collation
  WHERE collprovider <> 'd' AND (oid IN (SELECT attcollation FROM columns)
    OR oid IN (SELECT refobjid FROM pg_depend WHERE refclassid = 'pg_collation'::regclass AND objid >= 16384)))
SELECT json_build_object(
  'extensions', ARRAY(SELECT extname FROM pg_extension),
  'libraries', ARRAY(SELECT json_build_array(probin, array_agg(DISTINCT prosrc)) FROM pg_proc
    WHERE probin IS NOT NULL GROUP BY probin),
  'path', (SELECT setting FROM pg_settings WHERE name = 'dynamic_library_path' AND source IN ('database', 'global')),
  'collations', ARRAY(
    SELECT json_build_array(collprovider, coalesce(colllocale, collcollate), collversion,
      format('ALTER COLLATION %s REFRESH VERSION', oid::regcollation)) FROM collations
    UNION ALL SELECT json_build_array('c', collctype) FROM collations WHERE collctype <> collcollate),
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

# The survey of a server that said nothing.  One that lacks its locale names it.
sub unread ($why)
{
	my @lost = map { [ c => $_ ] } $why =~ /initialized with LC_\w+ "(.*?)"/;

	return {
		refusal => $why,
		databases => { template1 => { collations => \@lost } },
		gaps =>
		  ["the catalogs, and so extensions, collations and columns: $why"]
	};
}

# Returns { release, databases, settings, plugins, gaps }.
sub survey (%connection)
{
	my $server = Uncontended::Server::Running->new(%connection);
	my ($found, $why) = ask($server, 'postgres', $shared);

	($found, $why) = ask($server, 'template1', $shared) unless $found;
	return unread($why) unless $found;

	$found->{gaps} = [];
	for my $name (sort keys %{ $found->{databases} })
	{
		my $database = $found->{databases}{$name};
		my ($needs, $error) =
		  $database->{is_open}
		  ? ask($server, $name, $local)
		  : (undef, 'it allows no connections');

		push @{ $found->{gaps} }, "database \"$name\": $error" unless $needs;
		unshift @{ $needs->{collations} }, @{ $database->{collations} };
		$found->{databases}{$name} = $needs;
	}
	return $found;
}

sub survey_live ($cluster, $login, $prefix)
{
	my $found = unread('it listens nowhere');

	return $found unless $cluster->{server}{host};
	for my $user ($login->{PGUSER} // ($cluster->{owner} // (), 'postgres'))
	{
		$found = survey(
			prefix => $prefix,
			conninfo =>
			  with_parameters('', %{ $cluster->{server} }, user => $user),
			env => { %$login, %env });
		last if $found->{release};
	}
	return $found;
}

sub survey_copy ($data, $sockets, $prefix, $refusal)
{
	my @files = skeleton_files($data, $prefix);
	my $scratch = room_for_skeleton($data, @files);
	my $server = eval {
		Uncontended::Server::Cluster->new(
			name => 'copy',
			prefix => $prefix,
			scratch => $scratch,
			sockets => $sockets,
			origin => $data,
			copy => sub ($to) { copy_skeleton($data, $to, $prefix, @files) }
		)->start(qw(autovacuum off fsync off));
	};
	my $error = $@;

	stop_if_interrupted();
	return unread(
		$error =~ /((?:FATAL|PANIC):.*(?:\n.*DETAIL:.*)?)/ ? $1 : $error)
	  unless $server;

	my $found = survey(%$server{qw(prefix conninfo)}, env => \%env);
	my $reason =
	  $refusal
	  ? "the server did not answer (set PGUSER or PGPASSWORD for a superuser): $refusal"
	  : 'it was not shut down cleanly';

	$found->{stale} =
	  "what changed since the last checkpoint, because $reason"
	  if control_data($prefix, $data)->{'Database cluster state'} !~
	  /\Ashut down/;
	return $found;
}

# Ask the running server, whose release is then { live }.  Failing that, let the
# installations try a copy, until one can read it all.
sub read_catalogs ($cluster, $login, $scratch, @installations)
{
	my @prefixes = map { $scratch->reachable($_) } @installations;
	my $live =
	  $cluster->{server} ? survey_live($cluster, $login, $prefixes[0]) : {};
	my $best;

	return { %$live, live => $live->{release} } if $live->{release};
	for my $prefix (@prefixes)
	{
		my $found =
		  survey_copy($cluster->{data}, $scratch, $prefix, $live->{refusal});

		$best = $found
		  if !$best
		  || $found->{release}
		  && ($best->{refusal} || @{ $found->{gaps} } < @{ $best->{gaps} });
		last unless @{ $best->{gaps} };
	}
	push @{ $best->{gaps} }, $best->{stale} // ();
	return $best;
}

1;
