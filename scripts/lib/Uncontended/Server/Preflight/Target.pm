package Uncontended::Server::Preflight::Target;

# What an installation has, learned by trying it in a scratch cluster.
#
# The methods named "lacks" and "refuses" return their objections, if any.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use List::Util qw(pairmap);
use Uncontended::Server::Cluster;
use Uncontended::Sys::Files   qw(read_text);
use Uncontended::Sys::Run     qw(try_run);
use Uncontended::Sys::Secrets qw(redact);

# @paths are the cluster's settings that say where libraries and extensions are.
sub new ($class, $prefix, $scratch, @paths)
{
	my $server = Uncontended::Server::Cluster->new(
		name => 'target',
		prefix => $prefix,
		scratch => $scratch);

	return bless {
		original => $prefix,
		server => $server->start(
			fsync => 'off',
			pairmap
			{
				$server->version >= 18 || $a =~ /library/ ? ($a, $b) : ()
			}
			@paths)
	}, $class;
}

sub prefix ($self)
{
	return $self->{server}{prefix};
}

sub data ($self)
{
	return $self->{server}{data};
}

sub version ($self)
{
	return $self->{server}->version;
}

sub is_a_copy ($self)
{
	return $self->prefix ne $self->{original};
}

sub description ($self)
{
	return $self->{server}->sql('SELECT version()') =~
	  s/ on .*?(?=, with pg-|\z)//r;
}

# The errors of some statements, each of which is tried.
sub errors ($self, $sql, %variables)
{
	my (undef, undef, $err) =
	  $self->{server}->try_sql("\\unset ON_ERROR_STOP\n$sql", %variables);
	my ($prefix, $original) = ($self->prefix, $self->{original});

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
			$self->prefix . '/bin/postgres', qw(-C port -D),
			$self->data, '-c',
			"$setting->{name}=$setting->{value}"
		],
		$self->{server}->client_env,
		as_runner => 1);
	my ($why, $hint) =
	  map { $err =~ /$_: +(.*)/ ? $1 : undef } qw(FATAL HINT);

	return unless $why;
	$hint = "Name it uncontended.$setting->{name}, which both servers accept."
	  if $why =~ /unrecognized.*"(?:wal_insert_locks|track_lwlocks)"/;
	return redact(join '. ', $why, $hint // ());
}

# The view reads the file as it is now, though the server has not loaded it.
sub refuses_rules ($self, $file)
{
	return unless -e $file;
	$self->{server}
	  ->put('pg_hba.conf', read_text($file) =~ s/^\s*include.*//mgr);

	return map { "$file:$_" } split /\n/,
	  $self->{server}->sql(
		q{SELECT line_number || ': ' || error FROM pg_hba_file_rules WHERE error ~ 'not supported by this build'}
	  );
}

sub lacks_extension ($self, $name)
{
	return $self->{server}->sql(
		q{SELECT count(*) FROM pg_available_extensions WHERE name = :'name'},
		name => $name) ? () : "extension \"$name\" is not installed";
}

# A library that loads, and then objects to not being preloaded, is there.
sub lacks_library ($self, $library, @symbols)
{
	my $symbols = join ',', @symbols;
	my $why = $self->{libraries}{"$library $symbols"} //= [
		grep {
			/\A(?:could not (?:access|load|find function)|incompatible library)/
		} $self->errors(
			<<'END', library => $library, symbols => $symbols) ];
LOAD :'library';
\if :ERROR
\quit
\endif
SELECT format('CREATE OR REPLACE FUNCTION pg_temp.probe() RETURNS void AS %L, %L LANGUAGE c', :'library', symbol)
FROM unnest(string_to_array(:'symbols', ',')) symbol \gexec
END

	return unless @$why;
	return "library \"$library\": $why->[0]"
	  . (@$why > 1 ? ", and $#$why more" : '');
}

sub lacks_collation ($self, $provider, $locale, $version)
{
	my %names = (b => 'builtin', c => 'libc', i => 'icu');
	my ($ok, $found, $err) =
	  $self->{server}->try_sql(<<"END", locale => $locale);
CREATE COLLATION pg_temp.probe (provider = $names{$provider}, locale = :'locale');
SELECT collversion FROM pg_collation WHERE collnamespace = pg_my_temp_schema();
END

	chomp $found;
	return "locale \"$locale\": " . ($err =~ /ERROR: +(.*)/ ? $1 : $err)
	  unless $ok || $err =~ /encoding/;
	return
	  "locale \"$locale\" of $names{$provider} is version $found, and the cluster's is $version;"
	  . ' text may sort differently, so its indexes need REINDEX'
	  if $ok && $version && $found ne $version;
	return;
}

sub lacks_feature ($self, $feature, $column)
{
	my %probes = (
		lz4 => 'SET default_toast_compression = lz4',
		zstd => 'SET wal_compression = zstd',
		xml => q{SELECT xml '<a/>'});

	$self->{lacks}{$feature} //= () = $self->errors($probes{$feature});
	return $self->{lacks}{$feature}
	  ? "columns such as $column need $feature support, which the target lacks"
	  : ();
}

1;
