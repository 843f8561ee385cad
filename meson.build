# The library and its helper, for use as a subproject. The command and the tests build with CMake.
project('hwpick', 'c',
  version: run_command('packaging/single_file.py', '--version', check: true).stdout().strip(),
  license: 'MIT',
  meson_version: '>=0.63',
  default_options: ['c_std=c11', 'buildtype=debugoptimized'],
)

# Compiling the single file spares a second list of the sources.
single_file = custom_target(
  output: ['hwpick.c', 'hwpick.h', 'hwpick.hpp'],
  depfile: 'hwpick.d',
  command: [find_program('packaging/single_file.py'), '@OUTDIR@', '--depfile', '@DEPFILE@'],
)
source = single_file[0]

cc = meson.get_compiler('c')
system_libraries = [
  dependency('threads'),
  cc.find_library('m', required: false),
  cc.find_library('dl', required: false),
]
if cc.get_id() == 'msvc'
  add_project_arguments('/volatile:ms', language: 'c')
endif

# Meson gives a folder under the prefix as a relative path.
is_windows = host_machine.system() == 'windows'
helper_folder = is_windows ? get_option('bindir') : get_option('libdir') / 'hwpick'
helper_from_bin = helper_folder
foreach _ : get_option('bindir').split('/')
  helper_from_bin = '..' / helper_from_bin
endforeach

helper = executable('hwpick-probe', source,
  c_args: '-DHWPICK_HELPER_MAIN',
  dependencies: system_libraries,
  install: true,
  install_dir: helper_folder,
)

is_static = get_option('default_library') == 'static'
if is_static
  exports = []
elif is_windows
  exports = ['-DHWPICK_API=__declspec(dllexport)']
else
  exports = ['-DHWPICK_API=__attribute__((visibility("default")))']
endif
use_flags = is_static ? ['-DHWPICK_STATIC'] : []

libhwpick = library('hwpick', source,
  c_args: exports + [
    '-DHWPICK_HELPER_FOLDER="@0@"'.format(get_option('prefix') / helper_folder),
    '-DHWPICK_HELPER_FROM_BIN="@0@"'.format(helper_from_bin),
  ],
  dependencies: system_libraries,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: '1',
  install: not (is_static and meson.is_subproject()),
)

hwpick_dep = declare_dependency(
  link_with: libhwpick,
  include_directories: 'include',
  compile_args: use_flags,
)
meson.override_dependency('hwpick', hwpick_dep)
meson.override_find_program('hwpick-probe', helper)
meson.add_devenv({'HWPICK_HELPER': helper.full_path()})

if not meson.is_subproject()
  install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
  import('pkgconfig').generate(libhwpick,
    description: 'Picks the fastest code path for the machine it runs on',
    extra_cflags: use_flags,
    variables: {'helper': '${prefix}' / helper_folder / import('fs').name(helper.full_path())},
  )
endif
