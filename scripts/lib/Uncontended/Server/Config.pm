package Uncontended::Server::Config;

# Reading a user's postgresql.conf, and what a private cluster may not take
# from one.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename qw(dirname);
use File::Spec;
use POSIX                     qw(setlocale LC_MONETARY);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(names_in read_text);

our @EXPORT_OK = qw(read_config private_settings lacks_locale);

sub included ($directive, $path)
{
	return $path if $directive eq 'include';
	return grep { -e } $path if $directive eq 'include_if_exists';
	fail("there is no folder $path", 'Mend the include_dir that names it.')
	  unless -d $path;
	return grep { -f }
	  map { "$path/$_" } grep { /\A[^.].*\.conf\z/s } names_in($path);
}

# The settings of a file and of all that it includes, in order, as { name,
# value, text, file, line }.
sub read_config ($file, $depth = 0)
{
	my ($line, @settings) = (0);

	fail("$file includes itself", 'Mend its include lines.') if $depth > 10;
	for my $text (split /\r?\n/, read_text($file))
	{
		$line++;
		next if $text =~ /\A\s*(?:#|\z)/a;
		my ($name, $quoted, $bare) =
		  $text =~
		  /\A\s*([\w.\x80-\xFF]+)\s*[=\s]\s*(?:'((?:[^'\\]|\\.|'')*)'|([^\s#'=]+))\s*(?:#.*)?\z/a
		  or fail("$file:$line is not a setting", "Write name = 'value'.");
		my $value = $bare // $quoted =~ s/['\\](.)/$1/gr;

		$name = lc $name;
		push @settings,
		  $name =~ /\Ainclude(?:_dir|_if_exists)?\z/
		  ? map { read_config($_, $depth + 1) }
		  included($name, File::Spec->rel2abs($value, dirname($file)))
		  : {
			name => $name,
			value => $value,
			text => $text,
			file => $file,
			line => $line
		  };
	}
	return @settings;
}

# What keeps a cluster in its own folder and away from other servers.
sub private_settings ($data, $socket_dir, $port, $version)
{
	return (
		data_directory => $data,
		hba_file => "$data/pg_hba.conf",
		ident_file => "$data/pg_ident.conf",
		external_pid_file => "$data/external.pid",
		$version < 15 ? (stats_temp_directory => 'pg_stat_tmp') : (),
		unix_socket_directories => $socket_dir,
		unix_socket_permissions => '0700',
		port => $port,
		log_destination => 'stderr',
		lc_messages => 'C',
		max_logical_replication_workers => 0,
		(map { $_ => 'off' } qw(ssl bonjour logging_collector archive_mode)),
		map { $_ => '' }
		  qw(listen_addresses unix_socket_group archive_command restore_command
		  archive_cleanup_command recovery_end_command primary_conninfo
		  primary_slot_name synchronous_standby_names));
}

# A server refuses to start with a locale that this machine does not have.
sub lacks_locale ($setting)
{
	return 0 if $setting->{name} !~ /\Alc_/;
	my $before = setlocale(LC_MONETARY);
	my $found = setlocale(LC_MONETARY, $setting->{value});

	setlocale(LC_MONETARY, $before);
	return !$found;
}

1;
