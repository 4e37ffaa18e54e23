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
use List::Util                qw(pairmap);
use POSIX                     qw(setlocale LC_MONETARY);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(names_in read_if_there read_text);

our @EXPORT_OK =
  qw(read_config start_options private_settings has_locale lacks_locale);

sub included ($directive, $path, $where)
{
	my $is_folder = $directive eq 'include_dir';

	return if $directive eq 'include_if_exists' && !-e $path;
	fail("$where includes $path, which cannot be read", 'Mend that line.')
	  unless -r $path && ($is_folder ? -d _ : -f _);
	return $path unless $is_folder;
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
		  included($name, File::Spec->rel2abs($value, dirname($file)),
			"$file:$line")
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

# The settings on the command line of a cluster's last start, in the same form.
sub start_options ($data)
{
	my $file = "$data/postmaster.opts";
	my $command = read_if_there($file) // '';

	return pairmap
	{
		+{
			name => lc $a =~ tr/-/_/r,
			value => $b,
			text => $a =~ tr/-/_/r . " = '" . $b =~ s/(['\\])/$1$1/gr . "'",
			file => $file,
			line => 1
		}
	}
	$command =~ /"(?:-c" "|-c|--)([\w.-]+)=(.*?)"(?= "|$)/g;
}

# What keeps a cluster in its own folder and away from other servers.
sub private_settings ($data, $socket_dir, $port, $version)
{
	return (
		data_directory => $data,
		config_file => "$data/postgresql.conf",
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

sub has_locale ($name)
{
	my $before = setlocale(LC_MONETARY);
	my $found = setlocale(LC_MONETARY, $name);

	setlocale(LC_MONETARY, $before);
	return $found;
}

# A server refuses to start with a locale that this machine does not have.
sub lacks_locale ($setting)
{
	return $setting->{name} =~ /\Alc_/ && !has_locale($setting->{value});
}

1;
