package Uncontended::Build::Tree;

# One build of PostgreSQL: a source copy and a VPATH tree under the work
# folder, brought up to date with as little work as possible.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Digest::SHA               qw(sha256_hex);
use Uncontended::Sys::Account qw(give_to_runner is_root);
use Uncontended::Build::Choices
  qw(choices chosen_patches configure_options DEFAULT_PREFIX);
use Uncontended::Build::Deps     qw(require_packages);
use Uncontended::Build::Guided   qw(compile_guided);
use Uncontended::Build::Install  qw(add_tools);
use Uncontended::Build::Training qw(training_digest);
use Uncontended::Sys::Command    qw(fail);
use Uncontended::Sys::Files
  qw(make_dir names_in read_file read_if_there remove_dir sha256_file write_file);
use Uncontended::Stack::Project
  qw(lock_builds log_path other_release outside_dir release remove_installation root work_dir);
use Uncontended::Sys::Run qw(find_program jobs log_tail run try_run try_step);
use Uncontended::Stack::Series qw(series_digest subject_patches);
use Uncontended::Stack::Merge  qw(merged_patches);
use Uncontended::Stack::Source qw(release_dir sync_source);

# Arguments:
#   name       names the build's folders and logs
#   patches    defaults to those that the user chose
#   options    for configure, after the user's
#   alone      leave the user's options out
#   extension  add contrib/pg_contention
#   tools      add pgbench-compare and pg_preflight
#   guided     optimise the server with a profile
#   strict     a warning is an error
#   env        variables for all that runs in the tree
#   as_runner  tests will write in the tree, so it belongs to their account
sub new ($class, %args)
{
	lock_builds();

	my $dir = work_dir() . "/$args{name}";
	my @theirs = $args{alone} ? () : @{ choices()->{options} };
	my $patches = $args{patches} // [ chosen_patches() ];

	# Stock's configure does not know the option that one of our patches adds.
	@theirs = grep { !/\A--with-lwlock-padding/ } @theirs
	  unless grep { $_->{name} eq 'locks/padding-option.patch' } @$patches;

	return bless {
		optimisation => $args{guided} ? 'profile-guided' : 'plain',
		%args,
		dir => $dir,
		patches => $patches,
		options => [ configure_options(@theirs, @{ $args{options} // [] }) ],
	}, $class;
}

# The arguments for a build that can run every test.
sub for_tests (@options)
{
	return as_runner => 1,
	  options => [
		qw(--enable-cassert --enable-tap-tests --enable-injection-points),
		@options
	  ];
}

# The builds that make targets name.  "stock" and "patched" follow --with-pgo,
# and with "-plain" or "-pgo" after them do not.
sub named ($class, $name, %args)
{
	my ($kind, $suffix) = split /-/, $name;
	my %known = (
		stock => [ patches => [] ],
		patched => [ tools => 1 ],
		counted => [ patches => [ subject_patches('contention') ] ],
		check => [
			for_tests(
				  (grep { /\ACFLAGS=/ } @{ choices()->{options} })
				? ()
				: 'CFLAGS=-O1')
		]);

	$args{guided} = $suffix ? $suffix eq 'pgo' : choices()->{pgo}
	  && $kind =~ /\A(?:stock|patched)\z/;
	return $class->new(
		name => $name,
		extension => 1,
		@{ $known{$kind} },
		%args);
}

# The build of this kind that is "plain" or "pgo": the usual one, if that will do.
sub optimised ($class, $kind, $suffix)
{
	my $usual = choices()->{pgo} ? 'pgo' : 'plain';

	return $class->named($suffix eq $usual ? $kind : "$kind-$suffix");
}

sub compiler ($self)
{
	return (map { /\ACC=(.*)/s } @{ $self->{options} })[0];
}

sub src ($self)
{
	return "$self->{dir}/src";
}

sub obj ($self)
{
	return "$self->{dir}/obj";
}

sub patches ($self)
{
	return @{ $self->{patches} };
}

# A folder for PATH, in which the compiler's name leads to ccache.  Naming that
# in CC would put it in pg_config and PGXS.
sub cached_compiler ($self)
{
	my $ccache = find_program('ccache') // return;
	my ($name) = $self->compiler =~ m{\A(?!ccache)([^\s/]+)(?:\s|\z)}
	  or return;
	my $dir = make_dir(work_dir() . '/ccache');

	unlink "$dir/$name" unless -e "$dir/$name";
	symlink $ccache, "$dir/$name";
	return $dir;
}

# How to run a program in the build tree; see Uncontended::Sys::Run.
sub how ($self, %env)
{
	# Relative paths let the builds share their compiler cache.
	$env{CCACHE_BASEDIR} = $self->{dir};
	$env{PATH} //= join ':', $self->cached_compiler, $ENV{PATH};
	if ($self->{as_runner} && is_root())
	{
		$env{CCACHE_DIR} = outside_dir() . '/ccache';
		give_to_runner($env{CCACHE_DIR}) if mkdir $env{CCACHE_DIR};
		$env{TMPDIR} = '/tmp';
	}
	return (
		dir => $self->obj,
		as_runner => $self->{as_runner},
		env => {
			DESTDIR => undef,
			$self->{strict} ? (COPT => '-Werror') : (),
			%{ $self->{env} // {} }, %env
		});
}

sub run_step ($self, $verb, $command, $cure = '')
{
	my ($title, $log) =
	  ("\u$verb $self->{name}", log_path("$self->{name}-$verb"));

	try_step($title, $log, $command, $self->how)
	  or fail(
		"$title failed:\n" . log_tail($log),
		"${cure}The whole log is $log");
	return;
}

sub make ($self, $verb, @targets)
{
	my $running = "$self->{dir}/running";

	# Make removes half-written files unless it is killed outright; only then
	# does this mark stay behind.
	write_file($running, '');
	my $ok = eval {
		$self->run_step($verb, [ 'make', '-j' . jobs(), @targets ]);
		1;
	};
	my $error = $@;
	unlink $running;
	die $error unless $ok;
	return;
}

# What decides whether existing objects can be kept.
sub recipe ($self)
{
	my (undef, $version) =
	  try_run([ split(' ', $self->compiler), '--version' ]);

	return join "\n", release()->{sha256}, $self->{dir}, $>, $version,
	  $self->{optimisation}, @{ $self->{options} };
}

# Its source as name => bytes, without what a user's own "make" left there.
sub extension_files ($self)
{
	my $dir = root() . '/contrib/pg_contention';

	return map { $_ => read_file("$dir/$_") }
	  grep {
			 $self->{extension}
		  && /\A(?:Makefile|.*\.(?:[ch]|control|sql|in|json))\z/
		  && !-e "$dir/$_.in"
	  } names_in($dir);
}

# What else decides whether a finished build can be.
sub inputs ($self)
{
	return series_digest($self->patches), $self->extension_files,
	  $self->{guided} ? training_digest() : ();
}

sub sync ($self, @more)
{
	my @patches = ($self->patches, @more);

	sync_source($self->src,
		other_release() ? merged_patches(release_dir(), @patches) : @patches);
	return;
}

sub configure ($self)
{
	my $mark = "$self->{dir}/configured";

	$self->sync;

	# These tests write beside their input, even in a VPATH build.
	give_to_runner($self->src . '/src/interfaces/ecpg/preproc/t')
	  if $self->{as_runner};

	my $recipe = $self->recipe . sha256_file($self->src . '/configure');
	if (   (read_if_there($mark) // '') eq $recipe
		&& -d $self->obj
		&& !-e "$self->{dir}/running")
	{
		# A patch may have added a folder.
		run([ 'sh', $self->src . '/config/prep_buildtree', $self->src, '.' ],
			$self->how);
		return;
	}

	require_packages('build', @{ $self->{options} });
	unlink $mark, "$self->{dir}/running";
	remove_dir($self->obj);
	make_dir($self->obj);
	give_to_runner($self->obj) if $self->{as_runner};
	$self->run_step(
		'configuring',
		[
			$self->src . '/configure',
			'--enable-option-checking=fatal',
			@{ $self->{options} }
		],
		'Run "make deps", or ./configure with other options. ');
	write_file($mark, $recipe);
	return;
}

# Let PGXS find its tools on the PATH of whatever machine it ends up on.
sub forget_this_machine ($self, $prefix)
{
	my $makefile = "$prefix/lib/postgresql/pgxs/src/Makefile.global";
	my $text = read_if_there($makefile) // return;

	$text =~
	  s{^(\w+\s*=\s*'?)(/[^\s']*/)([^\s'/]+)}{-f "$2$3" && -x _ && "$2$3" ne '/bin/sh' ? "$1$3" : "$1$2$3"}gme;
	$text =~
	  s/^(abs_top_(?:src|build)dir =).*/$1 \$(abspath \$(top_builddir))/gm;
	write_file($makefile, $text);
	return;
}

sub install_extension ($self, $prefix)
{
	my $dir = "$self->{dir}/extension";
	my %files = $self->extension_files or return;

	remove_dir($dir);
	write_file("$dir/$_", $files{$_}) for keys %files;
	give_to_runner($dir) if $self->{as_runner};
	$self->make('extending', '-C', $dir, 'install',
		"PG_CONFIG=$prefix/bin/pg_config");
	return;
}

# Compile, and install nothing.
sub compiled ($self)
{
	unlink "$self->{dir}/built";
	$self->configure;
	$self->{guided}
	  ? compile_guided($self)
	  : $self->make('compiling', 'world-bin');
	return;
}

# Run $work unless $result exists and it last succeeded on this same input.
sub update ($self, $result, $work)
{
	my $mark = "$self->{dir}/built";
	my $input = sha256_hex($self->recipe, $self->inputs);

	if (!-e $result || (read_if_there($mark) // '') ne $input)
	{
		$self->compiled;
		$work->();
		write_file($mark, $input);
	}
	return $result;
}

# Install what has been compiled in a folder of the tree's own, and return it.
sub staged ($self, @modules)
{
	my $stage = "$self->{dir}/stage";

	remove_dir($stage);
	$self->make('installing', 'install-world-bin', "DESTDIR=$stage");
	$self->make('installing', '-C', $_, 'install', "DESTDIR=$stage")
	  for @modules;
	return $stage . DEFAULT_PREFIX;
}

# Build and install in build/NAME, with any test modules whose folders are
# given.  Returns that installation.
sub installed ($self, @modules)
{
	my $prefix = root() . "/build/$self->{name}";

	$self->update(
		$prefix,
		sub () {
			my $staged = $self->staged(@modules);

			$self->forget_this_machine($staged);
			$self->install_extension($staged);
			write_file("$staged/share/optimisation",
				$self->{optimisation} . "\n");
			write_file("$staged/share/patches", join '',
				map { "$_->{name}\n" } $self->patches);
			remove_installation($prefix);
			run([ 'mv', $staged, $prefix ]);
		});
	add_tools($prefix) if $self->{tools};
	return $prefix;
}

# Build and install where PostgreSQL's test targets look.  Returns the prefix.
sub installed_for_tests ($self)
{
	my $prefix = $self->obj . '/tmp_install' . DEFAULT_PREFIX;

	return $self->update(
		$prefix,
		sub () {
			$self->make('installing', 'temp-install');
			$self->install_extension($prefix);
		});
}

# Add a patch and put the resulting server where the tests look.  The next
# build undoes this.
sub alter_server ($self, $patch)
{
	unlink "$self->{dir}/built";
	$self->sync($patch);
	$self->make(
		'compiling',
		qw(-C src/backend install-bin),
		'DESTDIR=' . $self->obj . '/tmp_install');
	return;
}

1;
