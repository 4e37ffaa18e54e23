package Uncontended::Server::Preflight::Target;

# What an installation has, learned by trying it in a scratch cluster.
#
# The methods named "lacks" and "refuses" return their objections, if any.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use parent 'Uncontended::Server::Cluster';

use List::Util                            qw(pairmap uniq);
use Uncontended::Server::Preflight::Cures qw(cure locale_cure);
use Uncontended::Sys::Files               qw(read_text);
use Uncontended::Sys::Run                 qw(try_run);
use Uncontended::Sys::Secrets             qw(redact);

# @paths are the cluster's settings that say where libraries and extensions are.
sub new ($class, $prefix, $scratch, @paths)
{
	my $self = $class->SUPER::new(
		name => 'target',
		prefix => $prefix,
		original => $prefix,
		scratch => $scratch);

	return $self->start(
		fsync => 'off',
		pairmap { $self->version >= 18 || $a =~ /library/ ? ($a, $b) : () }
		@paths);
}

sub is_a_copy ($self)
{
	return $self->{prefix} ne $self->{original};
}

sub description ($self)
{
	return $self->{description} //=
	  $self->sql('SELECT version()') =~ s/ on .*?(?=, with pg-|\z)//r;
}

# The errors of some statements, each of which is tried.  Most databases ask the
# same, so the answers are kept.
sub errors ($self, $sql, %variables)
{
	my $key = join "\0", $sql, %variables{ sort keys %variables };
	my $err = $self->{errors}{$key} //=
	  ($self->try_sql("\\unset ON_ERROR_STOP\n$sql", %variables))[2];
	my ($prefix, $original) = @$self{qw(prefix original)};

	return
	  map { s/\Q$prefix\E/$original/gr } $err =~ /(?:ERROR|FATAL): +(.*)/g;
}

# "postgres -C" reads settings as a start does, and starts nothing.
sub refuses_setting ($self, $setting)
{
	return
	  if $setting->{name} =~
	  /\A(?:data_directory|config_file|role|session_authorization)\z/;

	my (undef, undef, $err) = try_run(
		[
			"$self->{prefix}/bin/postgres", qw(-C port -D),
			$self->{data}, '-c',
			"$setting->{name}=$setting->{value}"
		],
		$self->client_env,
		as_runner => 1);
	my ($why, $hint) =
	  map { $err =~ /$_: +(.*)/ ? $1 : '' } qw(FATAL HINT);

	return $why ? redact(join '. ', $why, $hint =~ s/\.\z//r || ()) : ();
}

# A server keeps an unknown name with a dot for some extension, and starts.  If
# this one is meant for our server, returns the name that it is close to, or "".
sub ignores_setting ($self, $name)
{
	return if $name !~ /\./ || $self->description !~ /pg-uncontended/;
	return $self->sql(<<'END', name => $name) =~ /\Ameant:(.*)/;
CREATE EXTENSION IF NOT EXISTS fuzzystrmatch;
SELECT 'meant:' || coalesce(nearest, '')
FROM (SELECT (SELECT name FROM pg_settings, levenshtein(name, left(:'name', 255)) distance
    WHERE name LIKE 'uncontended.%' AND distance <= 3 ORDER BY distance LIMIT 1)) AS found (nearest)
WHERE pg_settings_get_flags(:'name') IS NULL AND (nearest IS NOT NULL OR :'name' LIKE 'uncontended.%');
END
}

# The view reads the file as it is now, though the server has not loaded it.
sub refuses_rules ($self, $file)
{
	return unless -e $file;
	$self->put('pg_hba.conf', read_text($file) =~ s/^\s*include.*//mgr);

	return map { "$file:$_" } split /\n/,
	  $self->sql(
		q{SELECT line_number || ': ' || error FROM pg_hba_file_rules WHERE error ~ 'not supported by this build'}
	  );
}

sub lacks_extension ($self, $name)
{
	return $self->sql(
		q{SELECT count(*) FROM pg_available_extensions WHERE name = :'name'},
		name => $name) ? () : "extension \"$name\" is not installed";
}

# The server finds a function's library, and a plugin, by other rules than one
# that is preloaded: only there does "$libdir/name" follow the search path.  A
# library that loads, and then objects to not being preloaded, is there.
sub lacks_library ($self, $library, $symbols = [], $path = undef)
{
	my $probe = @$symbols ? <<'END' : q{LOAD :'library';};
SELECT set_config('dynamic_library_path', :'path', false) WHERE :'path' <> '';
SELECT format('CREATE OR REPLACE FUNCTION pg_temp.probe() RETURNS void AS %L, %L LANGUAGE c', :'library', symbol)
FROM unnest(string_to_array(:'symbols', ',')) symbol \gexec
END
	my ($first, @more) = uniq grep {
		/\A(?:could not (?:access|load|find function)|incompatible library)/
		  && !/function information for function "_PG_/
	} $self->errors(
		$probe,
		library => $library,
		symbols => join(',', @$symbols),
		path => $path // '');

	return unless $first;
	return "library \"$library\": $first"
	  . (@more ? ', and ' . @more . ' more' : '');
}

# $refresh is the statement that records the new version of the locale.
sub lacks_collation (
	$self, $provider, $locale,
	$version = undef,
	$refresh = undef)
{
	my %names = (b => 'builtin', c => 'libc', i => 'icu');
	my ($ok, $found, $err) = $self->try_sql(<<"END", locale => $locale);
CREATE COLLATION pg_temp.probe (provider = $names{$provider}, locale = :'locale');
SELECT collversion FROM pg_collation WHERE collnamespace = pg_my_temp_schema();
END

	chomp $found;
	return
		"locale \"$locale\": "
	  . ($err =~ /ERROR: +(.*)/ ? $1                   : $err)
	  . ($provider eq 'c'       ? locale_cure($locale) : '')
	  unless $ok || $err =~ /encoding/;
	return
	  "locale \"$locale\" of $names{$provider} is version $found, and the cluster's is $version, so text may sort differently"
	  . cure('Once the target runs it, in psql in that database',
		"REINDEX DATABASE; $refresh;")
	  if $ok && length $version && $found ne $version;
	return;
}

sub lacks_feature ($self, $feature, $column)
{
	my %probes = (
		lz4 => 'SET default_toast_compression = lz4',
		zstd => 'SET wal_compression = zstd',
		xml => q{SELECT xml '<a/>'});

	return $self->errors($probes{$feature})
	  ? "columns such as $column need $feature support, which the target lacks"
	  : ();
}

1;
