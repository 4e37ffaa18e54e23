package Uncontended::Compare::Workload;

# What to run: a built-in workload, a user's pgbench script, or a mix.
#
# A workload is plain data, so that it can be saved with the results:
#   name      as the reports show it
#   script    a pgbench script's text, from { file } if it is a user's, or
#   builtin   the name of one of pgbench's own, or
#   mix       several of those, each with its name and weight
#   protocol  simple, extended or prepared
#   clients   how many, unless the user says
#   tables    true if it needs "pgbench -i"
#   setups    what to run once: { name, file, text }, a built-in's first
#   setup_files  those that the user named, in place of FILE.setup.sql
#   before    SQL to run before each run, once the sessions beside it are open
#   reset     SQL that puts the data back after a run
#   beside    groups of idle sessions: { name, file, script, sessions }
#   writes    true if it is known to change the database
#   keeps_changes  true if no reset undoes what it writes
#   settings, flush_delay, wal_on_disk   what it asks of a cluster of ours
#   selection_sweep  a --set that it gets as part of the default selection
#   defines, rate, latency_limit, max_tries, jobs   as in pgbench

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename              qw(basename dirname);
use List::Util                  qw(any sum0 uniq);
use Uncontended::Server::Dump   qw(dump_format);
use Uncontended::Server::Script qw(commands undefined_variables);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(names_in read_text user_path);
use Uncontended::Sys::Secrets   qw(redact);

our @EXPORT_OK = qw(built_in_names);

my $dir = dirname(__FILE__) . '/../../../workloads';

# A built-in's fields, or nothing if there is none of this name.  NAME.sql is
# its script, and gives them in comments such as "-- clients: 8".  The rest of
# its SQL is in NAME.setup.sql, and likewise before, reset and beside.
sub built_in ($name)
{
	return if $name !~ /\A[\w-]+\z/ || !-f "$dir/$name.sql";
	my $script = read_text("$dir/$name.sql");
	my %fields = $script =~ /^-- ([a-z_]+): (.+)$/mg or return;
	my %sql = map { $_ => read_text("$dir/$name.$_.sql") }
	  grep { -f "$dir/$name.$_.sql" } qw(setup before reset beside);

	$_ += 0 for grep { /\A\d+\z/ } values %fields;
	$fields{settings} = { split /=/, $fields{settings} } if $fields{settings};
	if (my ($sessions, $what) = ($fields{beside} // '') =~ /(\d+) of (.+)/)
	{
		$sql{beside} = [
			{
				name => $what,
				sessions => 0 + $sessions,
				script => $sql{beside}
			}
		];
	}
	return {
		%fields, %sql,
		$fields{builtin} ? (tables => 1) : (script => $script)
	};
}

sub built_in_names ()
{
	return grep { built_in($_) } sort map { s/\.sql\z//r } names_in($dir);
}

# Saved results may have the text of one { setup }, or one { setup_file }.
sub new ($class, %fields)
{
	$fields{setups} //=
	  [ map { +{ name => 'the set-up', text => $_ } } $fields{setup} // () ];
	$fields{setup_files} //= [$_] for delete $fields{setup_file} // ();
	return bless { protocol => 'simple', %fields }, $class;
}

sub TO_JSON ($self)
{
	return {%$self};
}

# The name of a built-in workload, or of a user's script.
sub find ($class, $name)
{
	if (my $known = built_in($name))
	{
		return $class->new(name => $name, %$known);
	}
	fail(
		"\"$name\" is neither a file nor a built-in workload",
		'The built-in ones are ' . join(', ', built_in_names()) . '.'
	) unless -f user_path($name);
	return $class->new(
		name => basename($name),
		file => user_path($name),
		clients => 8)->read_files;
}

# Each part is { name, weight } with a { file } or a { builtin }.
sub mix ($class, @parts)
{
	my $label =
	  sub ($part) { $part->{name} . (@parts > 1 ? "\@$part->{weight}" : '') };

	fail('the weights add up to 0', 'Give a script a weight above 0.')
	  unless sum0 map { $_->{weight} } @parts;
	return $class->new(
		name => join('+', map { $label->($_) } @parts),
		mix => \@parts,
		clients => 8)->read_files;
}

sub parts ($self)
{
	return @{ $self->{mix} // [$self] };
}

sub beside ($self)
{
	return @{ $self->{beside} // [] };
}

# The options of pgbench's that limit its rate, its latency and its tries.
sub limits ($self)
{
	return map { '--' . tr/_/-/r . "=$self->{$_}" }
	  grep { defined $self->{$_} } qw(rate latency_limit max_tries);
}

sub is_users ($self)
{
	return $self->{file} || $self->{mix};
}

# A small file's text is kept too, so that the results say what was run.
sub setup_from ($file)
{
	my $is_small = dump_format($file) eq 'plain' && -s $file < 256 * 1024;

	return {
		name => $file,
		file => $file,
		$is_small ? (text => redact(read_text($file))) : ()
	};
}

# FILE.setup.sql or FILE.reset.sql, for each FILE.sql that has one.
sub companions ($self, $kind)
{
	return uniq grep { -f }
	  map            { s{(?:\.[^./]*)?\z}{.$kind.sql}r }
	  map            { $_->{file} // () } $self->parts;
}

# Read the user's files, for the first time or again.  A file that is gone
# keeps the text that it had.
sub read_files ($self)
{
	my @files = grep { $_->{file} } $self->parts, $self->beside;
	my @gone = grep { !-e $_->{file} } @files,
	  grep { $_->{file} } @{ $self->{setups} };

	$_->{script} = read_text($_->{file}) for grep { -e $_->{file} } @files;
	return $self if @gone;

	$self->{setups} = [
		(grep { !$_->{file} } @{ $self->{setups} }),
		map { setup_from($_) }
		  @{ $self->{setup_files} // [ $self->companions('setup') ] }
	];
	return $self unless $self->is_users;

	my @resets = $self->companions('reset');
	$self->{reset} = join("\n;\n", map { read_text($_) } @resets) || 'VACUUM';
	$self->{reset_file} = join ' and ', @resets;
	$self->{keeps_changes} = @resets ? 0 : 1;
	$self->{tables} = 0 + any
	{
			 $_->{builtin}
		  || $_->{script} =~
		  /\bpgbench_(?:accounts|branches|tellers|history)\b/i
	} $self->parts, $self->beside;
	return $self;
}

# Fails on what would otherwise show only after the clusters are made, or never.
sub check ($self)
{
	my @scripts = grep { $_->{file} } $self->parts;

	for my $part (@scripts)
	{
		fail("$part->{file} has no commands", 'Name a pgbench script.')
		  unless commands($part->{script});
	}
	for my $part (@scripts, grep { $_->{file} } $self->beside)
	{
		my ($missing) = undefined_variables(
			$part->{script},
			join("\n", map { $_->{script} } $part, @scripts),
			keys %{ $self->{defines} // {} });

		fail(
			"$part->{file}:$missing->{line}: nothing sets the variable \"$missing->{name}\"",
			"Give it a value with -D $missing->{name}=VALUE.") if $missing;
	}
	return $self;
}

sub sessions_beside ($self)
{
	return sum0 map { $_->{sessions} } $self->beside;
}

1;
